"""The output files of a discovery. All are rendered in memory first, so a failure leaves earlier output intact."""

import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from recausal.readers.edge_lists import to_escaped_csv
from recausal.runtime.errors import InputError
lazy from recausal.effects.result import Effect
lazy from recausal.output import graph_formats
lazy from recausal.output.graph_plot import render_graph_image
lazy from recausal.output.latex import format_latex_table
lazy from recausal.output.report.page import render_report
lazy from recausal.output.result import DiscoveryResult

RUN_RECORD_FILENAME = "run.json"
FREQUENCIES_FILENAME = "frequencies.csv"
EFFECTS_FILENAME = "effects.csv"
FORMAT_1_FILENAMES = (
    "edges.csv",
    "edges.tex",
    "adjacency.csv",
    "graph.graphml",
    "graph.dot",
    "graph.png",
    "audit.json",
    "report.html",
    RUN_RECORD_FILENAME,
)
STANDARD_FILENAMES = (*FORMAT_1_FILENAMES, "graph.svg", "graph.pdf", "graph.dagitty")
ALL_FILENAMES = frozenset({*STANDARD_FILENAMES, FREQUENCIES_FILENAME, EFFECTS_FILENAME})
STAGING_DIRECTORY_PREFIX = ".recausal-writing-"
COMMIT_DIRECTORY_NAME = ".recausal-ready"
OBSOLETE_LIST_FILENAME = "obsolete"


def list_output_filenames(has_bootstrap: bool, has_effects: bool) -> list[str]:
    """Return the names of the files that a run writes."""
    filenames = list(STANDARD_FILENAMES)
    if has_bootstrap:
        filenames.append(FREQUENCIES_FILENAME)
    if has_effects:
        filenames.append(EFFECTS_FILENAME)
    return filenames


def _build_effect_record(effect: Effect) -> dict[str, object]:
    """Return the row of effects.csv for `effect`."""
    record = asdict(effect)
    record["from"], record["to"] = record.pop("values")
    record["least"], record["most"] = record.pop("range")
    record["depends_on"] = [f"{cause} -- {neighbour}" for cause, neighbour in effect.depends_on]
    return {key: "; ".join(map(str, value)) if isinstance(value, list) else value for key, value in record.items()}


def render_files(result: DiscoveryResult, command: str | None = None) -> dict[str, str | bytes]:
    """Return the content of each output file by name. `command` is the command line that was run, if any."""
    audit = {name: json.loads(table.to_json(orient="records")) for name, table in result.estimator.audit_.items()}
    images = {image_format: render_graph_image(result, image_format) for image_format in ("png", "svg", "pdf")}
    contents: dict[str, str | bytes] = {
        "edges.csv": to_escaped_csv(result.edges),
        "edges.tex": format_latex_table(result.edges),
        "adjacency.csv": to_escaped_csv(result.adjacency, index=True),
        "graph.graphml": graph_formats.format_graphml(result),
        "graph.dot": graph_formats.format_dot(result),
        "graph.dagitty": result.to_dagitty(),
        **{f"graph.{image_format}": image for image_format, image in images.items()},
        "audit.json": json.dumps(audit, indent=1, ensure_ascii=False),
        "report.html": render_report(result, images["svg"], command),
    }
    if result.frequencies is not None:
        contents[FREQUENCIES_FILENAME] = to_escaped_csv(result.frequencies, index=True)
    if result.effects:
        contents[EFFECTS_FILENAME] = to_escaped_csv(pd.DataFrame(map(_build_effect_record, result.effects)))
    record = result.record | {"files": [*contents, RUN_RECORD_FILENAME]}
    contents[RUN_RECORD_FILENAME] = json.dumps(record, indent=1, ensure_ascii=False, default=str)
    return contents


def read_previous_filenames(output_directory: Path) -> set[str]:
    """Return the names of the files that an earlier run wrote to `output_directory`, according to its run.json."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads((output_directory / RUN_RECORD_FILENAME).read_bytes())
        if "recausal" in record["versions"]:
            # A record of format 1 has no key "files".
            format_1_filenames = {*FORMAT_1_FILENAMES, *([FREQUENCIES_FILENAME] if record["bootstrap"] else [])}
            return set(record.get("files", format_1_filenames)) & ALL_FILENAMES
    return set()


def prepare_output_directory(output_directory: Path) -> None:
    """Check that `output_directory` is writable, and complete or discard the write of a killed run."""
    existing_path = next(path for path in (output_directory, *output_directory.resolve().parents) if path.exists())
    if not existing_path.is_dir() or not os.access(existing_path, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {output_directory}: {existing_path} is not a writable directory.")
    with _translate_write_errors(output_directory):
        if (output_directory / COMMIT_DIRECTORY_NAME).is_dir():
            _commit_staged_files(output_directory)
        for staging_directory in output_directory.glob(f"{STAGING_DIRECTORY_PREFIX}*"):
            shutil.rmtree(staging_directory)


def validate_output_directory(output_directory: Path, filenames: Collection[str], *input_paths: Path) -> None:
    """Raise an InputError if writing `filenames` would replace one of `input_paths`, or a file of no earlier run."""
    prepare_output_directory(output_directory)
    previous_filenames = read_previous_filenames(output_directory)
    for filename in sorted({*filenames, *previous_filenames}):
        path = output_directory / filename
        if not path.exists():
            continue
        is_input = any(input_path.exists() and path.samefile(input_path) for input_path in input_paths)
        if is_input or filename not in previous_filenames:
            raise InputError(f"The output would overwrite {path}. Choose another output directory.")


def _commit_staged_files(output_directory: Path) -> None:
    """Delete obsolete files, and move the staged ones into `output_directory`. An interrupted call can be repeated."""
    commit_directory = output_directory / COMMIT_DIRECTORY_NAME
    obsolete_list_path = commit_directory / OBSOLETE_LIST_FILENAME
    if obsolete_list_path.exists():
        for filename in set(obsolete_list_path.read_text().split()) & ALL_FILENAMES:
            (output_directory / filename).unlink(missing_ok=True)
        obsolete_list_path.unlink()
    # The record moves last, so that it lists only files that exist.
    for path in sorted(commit_directory.iterdir(), key=lambda path: path.name == RUN_RECORD_FILENAME):
        path.replace(output_directory / path.name)
    commit_directory.rmdir()


@contextmanager
def _translate_write_errors(output_directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {output_directory}: {error.strerror}") from error


def write_files(
    output_directory: Path, contents: Mapping[str, str | bytes], previous_filenames: Collection[str] = ()
) -> None:
    """Write `contents` by filename, and delete any other of `previous_filenames`.

    One rename commits all files. A process killed before it leaves the old files; after it, the next run completes
    the write.
    """
    obsolete_list = " ".join(set(previous_filenames) - set(contents))
    with _translate_write_errors(output_directory):
        output_directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=output_directory, prefix=STAGING_DIRECTORY_PREFIX) as temporary_directory:
            staging_directory = Path(temporary_directory, "files")
            staging_directory.mkdir()
            for filename, content in {**contents, OBSOLETE_LIST_FILENAME: obsolete_list}.items():
                (staging_directory / filename).write_bytes(content.encode() if isinstance(content, str) else content)
            staging_directory.rename(output_directory / COMMIT_DIRECTORY_NAME)
        _commit_staged_files(output_directory)
