"""The subcommands. Each takes the parsed options, and returns the text to print."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from recausal.cli.discover_options import build_discover_keywords, format_command_line
from recausal.datasets.registry import create_problem
from recausal.graph.metrics import compute_all_metrics
from recausal.graph.mixed_graph import build_adjacency_from_edges, build_edge_table
from recausal.readers.edge_lists import collect_node_names, read_edges, to_escaped_csv
from recausal.runtime.errors import InputError, TableError, validate_integer
from recausal.runtime.formatting import format_number
from recausal.runtime.progress import track_progress
from recausal.runtime.seeds import create_rng
from recausal.runtime.signals import ignore_sigint, run_interruptibly
lazy from recausal import api
lazy from recausal.output import files
lazy from recausal.output.summary import format_summary


def run_discover_command(options: Namespace) -> str:
    """Estimate the graph, write the output directory, and return a summary."""
    filenames = files.list_output_filenames(bool(options.bootstrap), bool(options.effect))
    input_paths = [options.file, options.knowledge] if options.knowledge else [options.file]
    files.validate_output_directory(options.out, filenames, *input_paths)

    def fit_and_render() -> tuple[api.Discovery, dict[str, str | bytes]]:
        with track_progress("Fitting", 0.85):
            result = api.discover(options.file, **build_discover_keywords(options))
        with track_progress("Rendering the report"):
            return result, files.render_files(result, format_command_line(options))

    try:
        result, file_contents = run_interruptibly(fit_and_render)
    except TableError as error:
        if not error.columns and not error.drop_incomplete:
            raise
        options.drop_incomplete |= error.drop_incomplete
        suggested_command = format_command_line(options, error.columns)
        raise InputError(f"{error}\nThis command would use the remaining data:\n  {suggested_command}") from None
    with ignore_sigint():
        files.write_files(options.out, file_contents, files.read_previous_filenames(options.out))
    return f"{format_summary(result, format_command_line(options))}\nThe report is {options.out / 'report.html'}"


def run_simulate_command(options: Namespace) -> str:
    """Write a simulated table and its true graph. Existing files with other contents are not overwritten."""
    validate_integer("--variables", options.variables, 2, 50)
    validate_integer("--rows", options.rows, 10, 1_000_000)
    validate_integer("--seed", options.seed, 0)
    files.prepare_output_directory(options.out)
    generator_options = {"variables": options.variables, "rows": options.rows}
    if options.kind == "branching":
        generator_options |= {"rate": min(1.5, (options.variables - 1) / 3), "noise_mean": 1.0}
    data, true_graph = create_problem(create_rng(options.seed, "simulate"), options.kind, **generator_options)
    assert true_graph is not None
    file_contents = {
        "data.csv": data.to_csv(index=False, lineterminator="\n"),
        "truth.csv": to_escaped_csv(build_edge_table(true_graph, list(data))),
    }
    for filename, content in file_contents.items():
        path = options.out / filename
        if path.exists() and path.read_bytes() != content.encode():
            raise InputError(f"The output would overwrite {path}. Choose another directory, or delete the file.")
    with ignore_sigint():
        files.write_files(options.out, file_contents)
    return f"Wrote {options.out / 'data.csv'} and its true graph, {options.out / 'truth.csv'}"


def _resolve_edge_list_path(path: Path, *filenames: str) -> Path:
    """Return `path` or, if it is a directory, the first of `filenames` that exists in it (by default the first)."""
    if not path.is_dir():
        return path
    candidate_paths = [path / filename for filename in filenames]
    return next(filter(Path.exists, candidate_paths), candidate_paths[0])


def run_score_command(options: Namespace) -> str:
    """Return a table of metrics that compare the estimated graph with the true graph."""
    estimated_edges = read_edges(_resolve_edge_list_path(options.estimate, "edges.csv"))
    true_edges = read_edges(_resolve_edge_list_path(options.truth, "truth.csv", "edges.csv"))
    estimated_names = collect_node_names(estimated_edges)
    true_names = collect_node_names(true_edges)
    if estimated_names and true_names and set(estimated_names).isdisjoint(true_names):
        raise InputError(
            f"The two graphs have no variable in common: `estimate` has {estimated_names[0]!r}, and `truth` has "
            f"{true_names[0]!r}."
        )
    names = list(dict.fromkeys(estimated_names + true_names))
    estimated_graph = build_adjacency_from_edges(estimated_edges, names)
    true_graph = build_adjacency_from_edges(true_edges, names)
    metrics = pd.Series(compute_all_metrics(estimated_graph, true_graph)).map(format_number)
    return metrics.str.replace(",", "").to_string()  # Scripts parse these numbers.


COMMAND_HANDLERS: dict[str, Callable[[Namespace], str]] = {
    "discover": run_discover_command,
    "simulate": run_simulate_command,
    "score": run_score_command,
}
