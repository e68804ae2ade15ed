"""The published snapshot: storing a run in it, rendering its tables and figures, and verifying its fits."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from recausal.replication.artifacts.figures import write_figure
from recausal.replication.artifacts.registry import AUXILIARY_ARTIFACTS_BY_SCALE, REPLICATION_ARTIFACTS
from recausal.replication.artifacts.tables import write_table
from recausal.replication.audit import recompute_case
from recausal.replication.comparison.baseline_table import PROJECT_METHODS
from recausal.replication.comparison.verdicts import write_verdicts
from recausal.replication.provenance import describe_numpy_change, get_platform_info, read_job_costs
from recausal.replication.report import render_readme_sections, write_report
from recausal.replication.run import SNAPSHOT_DIRECTORY, Run
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD, serialise_graph
from recausal.runtime.errors import InputError
from recausal.runtime.source_dependencies import PACKAGE_DIRECTORY

PUBLISHED_FIGURES_DIRECTORY = Path("figures/published")
README_PATH = Path("README.md")
RENDERING_DIGEST_PATH = PUBLISHED_FIGURES_DIRECTORY / "drawn-by.txt"
RENDERING_SOURCE_PATTERNS = ("replication/artifacts/*.py", "plotting/*.py", "output/style.py", "output/*.mplstyle")
MAX_VERIFIED_FIT_SECONDS = 60


def compute_rendering_digest() -> str:
    """Return the SHA-256 digest of the code that renders figures, by which a test detects stale published figures."""
    paths = sorted(path for pattern in RENDERING_SOURCE_PATTERNS for path in PACKAGE_DIRECTORY.glob(pattern))
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def _store_run(results_directory: Path, log_directory: Path, output_directory: Path) -> None:
    """Copy a run's scores, summaries and metadata to `output_directory`. `refresh_snapshot` derives the rest."""
    costs = read_job_costs(log_directory)
    for name in ("scores", "summaries"):
        shutil.rmtree(output_directory / name, ignore_errors=True)
        shutil.copytree(results_directory / name, output_directory / name)
    for name in ("config.json", "provenance.json"):
        shutil.copy(results_directory / name, output_directory)
    if (edges_path := results_directory / "arrows.csv").exists():
        shutil.copy(edges_path, output_directory)
    costs.to_csv(output_directory / "costs.csv", index=False)


def write_snapshot(results_directory: Path, log_directory: Path) -> None:
    """Store a run as the snapshot, with any complete runs of `make evaluate` and `make sensitivity`.

    If an auxiliary run is absent or incomplete, the snapshot keeps its previous one.
    """
    _store_run(results_directory, log_directory, SNAPSHOT_DIRECTORY)
    for scale, specs in AUXILIARY_ARTIFACTS_BY_SCALE.items():
        auxiliary_directory = results_directory.with_name(scale)
        is_finished = (auxiliary_directory / "provenance.json").exists()
        if is_finished and set(Run(auxiliary_directory).build_contexts()) == set(specs):
            _store_run(auxiliary_directory, log_directory.with_name(scale), SNAPSHOT_DIRECTORY / scale)


def replace_readme_sections(readme: str, sections: dict[str, str]) -> str:
    """Return `readme` with the text between each `<!-- name -->` and `<!-- /name -->` replaced by `sections[name]`."""
    pattern = r"(?s)(?P<start><!-- (?P<name>[\w-]+) -->\n).*?(?P<end><!-- /(?P=name) -->)"
    return re.sub(pattern, lambda match: match["start"] + sections[match["name"]] + match["end"], readme)


def refresh_snapshot() -> None:
    """Regenerate the snapshot's tables, figures, verdicts and report, and the README's results, in place."""
    for directory in (SNAPSHOT_DIRECTORY / "tables", PUBLISHED_FIGURES_DIRECTORY):
        shutil.rmtree(directory, ignore_errors=True)
    redraw_snapshot(SNAPSHOT_DIRECTORY, PUBLISHED_FIGURES_DIRECTORY)
    RENDERING_DIGEST_PATH.write_text(compute_rendering_digest() + "\n")
    sections = render_readme_sections(Run(SNAPSHOT_DIRECTORY))
    README_PATH.write_text(replace_readme_sections(README_PATH.read_text("utf-8"), sections), "utf-8")


def publish_run(results_directory: Path, log_directory: Path) -> None:
    """Replace the snapshot with the run in `results_directory`, which must be complete and at the papers' scale."""
    run = Run(results_directory)
    if run.scale != "paper":
        raise InputError(f"`scale` must be 'paper' to publish a run; got {run.scale!r}.")
    if mismatched_names := sorted(set(run.build_contexts()) ^ set(REPLICATION_ARTIFACTS)):
        raise InputError(
            "A published run must have all of the replication's experiments and no others; "
            f"these tables and figures are missing or extra: {', '.join(mismatched_names)}."
        )
    write_snapshot(results_directory, log_directory)
    refresh_snapshot()


def redraw_artifact(name: str, kind: str, results_directory: Path, figures_directory: Path) -> None:
    """Render the artifact `name` from the snapshot. `kind` is `table` or `figure`."""
    all_contexts = Run(SNAPSHOT_DIRECTORY).build_all_contexts()
    contexts = {context.name: context for context in all_contexts.values() if context.spec.kind == kind}
    if name not in contexts:
        raise InputError(f"The snapshot has no {kind} {name!r}. Its {kind}s are {', '.join(contexts)}.")
    output_directory = results_directory / "tables" if kind == "table" else figures_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    if kind == "table":
        write_table(contexts[name], *(output_directory / f"{name}.{suffix}" for suffix in ("csv", "md", "tex")))
    else:
        write_figure(contexts[name], *(output_directory / f"{name}.{suffix}" for suffix in ("png", "pdf")))


def redraw_snapshot(results_directory: Path, figures_directory: Path) -> None:
    """Render the snapshot's tables, verdicts and report to `results_directory`, and figures to `figures_directory`."""
    run = Run(SNAPSHOT_DIRECTORY)
    for name, context in run.build_all_contexts().items():
        redraw_artifact(name, context.spec.kind, results_directory, figures_directory)
    write_verdicts(run, results_directory)
    write_report(run, results_directory, figures_directory)


def _sample_fits(run: Run, sample_size: int, seed: int | None) -> pd.DataFrame:
    """Return the scores of at most `sample_size` random fits, except slow ones and those with missing data files."""
    scores = [
        run.load_scores(experiment).assign(experiment=experiment)
        for experiment in run.experiments
        if all(Path(data_file).exists() for data_file in run.plan.get_data_files(experiment))
    ]
    fits = pd.concat(scores, ignore_index=True)
    slow_mask = fits["seconds"] > MAX_VERIFIED_FIT_SECONDS  # False for failed fits, whose time is NaN.
    fits = fits[(fits["method"] != EMPTY_GRAPH_METHOD) & ~slow_mask]
    return fits.sample(min(sample_size, len(fits)), random_state=np.random.default_rng(seed))


def _verify_fit(run: Run, fit: pd.Series) -> dict[str, object]:
    """Recompute `fit`, a row of the scores of `run`, and return its row of verified.csv."""
    fit_key = fit[["experiment", "setting", "method", "replicate"]].to_dict()
    case = recompute_case(run, **fit_key)
    published_edges = serialise_graph(fit["graph"])
    recomputed_edges = serialise_graph(case.estimate.to_numpy(bool))
    return fit_key | {
        "published": published_edges,
        "recomputed": recomputed_edges,
        "same_problem": case.truth is None or np.array_equal(case.truth, fit["truth"]),
        "same_graph": published_edges == recomputed_edges,
    }


def verify_snapshot(output_path: Path, sample: int, seed: int | None) -> str:
    """Recompute `sample` random fits of the snapshot, write the comparisons to `output_path`, and return a summary.

    Raise `InputError` if a true graph, or the estimate of one of the papers' methods, differs on any platform.
    """
    run = Run(SNAPSHOT_DIRECTORY)
    comparisons = pd.DataFrame([_verify_fit(run, fit) for _, fit in _sample_fits(run, sample, seed).iterrows()])
    comparisons.to_csv(output_path, index=False)
    published_platform = json.loads((SNAPSHOT_DIRECTORY / "provenance.json").read_bytes())["platform"]
    platform_label = "the same" if published_platform == get_platform_info() else "another"
    summary = (
        f"{comparisons['same_problem'].sum()} of {len(comparisons)} problems and {comparisons['same_graph'].sum()} "
        f"of their graphs match the snapshot, on {platform_label} platform. {output_path} lists them."
    )
    paper_comparisons = comparisons[~comparisons["method"].isin(PROJECT_METHODS)]
    if not comparisons["same_problem"].all() or not paper_comparisons["same_graph"].all():
        raise InputError(summary + describe_numpy_change(SNAPSHOT_DIRECTORY))
    return summary
