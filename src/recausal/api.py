"""The public entry point `discover`, which estimates a causal graph from a table, and its result `Discovery`."""

import platform
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, cast

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes

from recausal.data.column import ColumnKind
from recausal.data.column_kinds import infer_column_kinds
from recausal.effects.direct import estimate_edge_effects
from recausal.effects.fitted_graph import FittedGraph
from recausal.effects.result import Effect
from recausal.effects.total import EffectRequest, ValuePair, estimate_total_effect, validate_effect_query
from recausal.graph.knowledge import Knowledge
from recausal.graph.mixed_graph import MixedGraph
from recausal.methods.bootstrap import BootstrapResult, run_bootstrap
from recausal.methods.estimator import Estimator
from recausal.methods.likelihood.estimator import LikelihoodEstimator
from recausal.methods.preprocessing import compute_table_checksum, load_table, prepare_table
from recausal.methods.registry import make_estimator
from recausal.output.result import DiscoveryResult
from recausal.output.summary import format_summary
from recausal.readers.file_formats import TableReader
from recausal.runtime.errors import InputError, convert_memory_errors, validate_integer
from recausal.runtime.formatting import format_number
from recausal.runtime.jit import report_compilation
from recausal.runtime.progress import display_progress_bar, track_progress
from recausal.runtime.thread_pool import create_parallel_map
lazy from recausal.output import files
lazy from recausal.output.graph_plot import draw_result_graph, render_graph_image

RECORDED_PACKAGES = ("recausal", "numpy", "scipy", "pandas", "numba", "causal-learn")
MAX_RESAMPLE_COUNT = 10_000

type FilePath = str | PathLike[str]
type ColumnNames = str | Sequence[Hashable] | pd.Index
type Tiers = str | Sequence[str | Sequence[Hashable]]
type KnowledgeSource = Knowledge | Mapping[str, Sequence] | FilePath
type Groups = Hashable | ArrayLike
type SentinelValues = float | str | Sequence[SentinelValues] | set[float | str] | Mapping[Hashable, SentinelValues]


@dataclass(frozen=True, repr=False, eq=False)
class Discovery(DiscoveryResult):
    """The result of `discover`.

    Attributes
    ----------
    graph : MixedGraph
        The directed, undirected and bidirected edges, as boolean matrices.
    edges : DataFrame
        One row per edge: `cause`, `effect`, `directed`, the method's edge statistics, and any sign and effect size.
    adjacency : DataFrame
        The row is the cause, and an edge that is not directed sets both entries.
    frequencies : DataFrame or None
        The fraction of the bootstrap's resamples that have each entry of `adjacency`.
    method : str
        The name of the method.
    kinds : dict
        The given or inferred kind of each column.
    notes : list of str
        Excluded rows and columns, the kinds and missing values under `auto`, and any limit that the fit reached.
    estimator : Estimator
        The estimator, fitted to all of `data`.
    data : DataFrame
        The rows and columns that were used.
    record : dict
        The settings, package versions and checksums.
    effects : list of Effect
        The total effects that were requested from `discover`.
    """

    def effect(
        self, cause: Hashable, effect: Hashable, values: ValuePair | None = None, level: Hashable | None = None
    ) -> Effect:
        """Estimate the total effect of an intervention on `cause`, along all paths to `effect`.

        Parameters
        ----------
        cause, effect : names
            The column that is set, and the outcome. For a binary outcome, the estimate is a risk difference.
        values : pair, optional
            The first and second value of `cause`. The default is its quartiles, its two values if it is binary, or
            its two most frequent levels if it is categorical.
        level : label, optional
            The level of `effect` whose probability is the outcome. The default is the second level of a binary
            column, or the most frequent level of a categorical one.

        Returns
        -------
        Effect
            With `estimate`, and `low` and `high` for its 95% confidence interval.

        Examples
        --------
        >>> import numpy as np, pandas as pd, recausal
        >>> dose, noise = np.random.default_rng(0).normal(size=(2, 2000))
        >>> result = recausal.discover(pd.DataFrame({"dose": dose, "pain": noise - 2 * dose}), exogenous=["dose"])
        >>> round(result.effect("dose", "pain", values=(0, 1)).estimate)
        -2
        """
        with threadpool_limits(1), convert_memory_errors():
            fitted_graph = FittedGraph(_require_node_models(self.estimator), self.data)
            # The node models keep any edge that the bootstrap removed, so its orientation is needed too.
            adjacency = self.graph.to_adjacency() | self.estimator.graph_.to_adjacency()
            return estimate_total_effect(fitted_graph, adjacency, cause, effect, values, level)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the graph.

        Parameters
        ----------
        ax : Axes, optional
            The axes to draw in. The default is a new pyplot figure, sized to the graph.

        Returns
        -------
        Axes
        """
        return draw_result_graph(self, pyplot.figure() if ax is None else ax)

    def save(self, folder: FilePath) -> None:
        """Write the same files as `recausal discover`, including the report.

        Parameters
        ----------
        folder : path
            The output directory, which is created if necessary. Only the files of an earlier run are overwritten.
        """
        output_directory = Path(folder)
        filenames = files.list_output_filenames(self.frequencies is not None, bool(self.effects))
        files.validate_output_directory(output_directory, filenames)
        files.write_files(output_directory, files.render_files(self), files.read_previous_filenames(output_directory))

    def __repr__(self) -> str:
        return format_summary(self)

    def _repr_svg_(self) -> str:
        return render_graph_image(self, "svg").decode()


def discover(
    frame: pd.DataFrame | ArrayLike | FilePath,
    method: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    *,
    columns: Sequence[Hashable] | None = None,
    kinds: Mapping[Hashable, ColumnKind] | None = None,
    bootstrap: int = 0,
    knowledge: KnowledgeSource | None = None,
    tiers: Tiers | None = None,
    exogenous: ColumnNames | None = None,
    outcomes: ColumnNames | None = None,
    effects: Sequence[EffectRequest] = (),
    groups: Groups | None = None,
    missing: SentinelValues | None = None,
    not_missing: SentinelValues | None = None,
    drop_incomplete: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool = True,
    encoding: str | None = None,
    progress: bool | None = None,
    **settings: object,
) -> Discovery:
    """Estimate the causal graph of the columns of a table.

    Parameters
    ----------
    frame : DataFrame, array or path
        One column per variable. Any frame that converts to pandas or Arrow is accepted. An array's columns are
        named x1, x2 and so on.
    method : str
        The name of a method, or `module:name` of a custom one.
    seed : int
        The seed of all random draws in the fit.
    jobs : int, optional
        The number of cores, by default all. It never changes the result.
    columns : list of names, optional
        Use these columns only.
    kinds : dict, optional
        For `auto`, the kind of any column: measurement (continuous), count, ordinal, binary or category. The other
        columns' kinds are inferred.
    bootstrap : int
        The number of resamples. Only the edges that at least half of them have are kept.
    knowledge : path, mapping or Knowledge, optional
        Prior knowledge: `tiers`, `exogenous`, `outcomes`, and `forbidden` and `required` edges.
    tiers : str or list, optional
        The temporal order, as in "age,sex < school < income". It is merged into `knowledge`.
    exogenous, outcomes : list of names, optional
        The columns that have no causes, and those that have no effects. They are merged into `knowledge`.
    effects : list, optional
        Total effects for `.effects` and the report, each as (cause, effect) or (cause, effect, values).
    groups : name or array-like, optional
        The column that identifies dependent rows, such as those of one family or site, or one label per row.
    missing : number, str, list or dict, optional
        Sentinel values that denote a missing value, such as -999. A dict gives those of single columns.
    not_missing : number, list or dict, optional
        Values that resemble sentinel values but are valid numbers.
    drop_incomplete : bool
        Drop the rows that have a missing value. Otherwise `auto` uses them, and other methods raise an error.
    sheet, decimal, header, encoding
        Options for reading a file: a workbook's sheet, "." or "," as the decimal mark, whether there is a header row,
        and the encoding of text that is not Unicode.
    progress : bool, optional
        Whether to show a progress bar. By default it appears in terminals and notebooks.
    **settings
        The method's settings, such as `most_parents`.

    Returns
    -------
    Discovery
        The edges with their statistics, the fitted estimator, and a record of the run.

    Raises
    ------
    InputError
        If the input is invalid. The message names the cause and the remedy.

    Examples
    --------
    >>> import numpy as np, pandas as pd, recausal
    >>> rain, noise = np.random.default_rng(0).uniform(size=(2, 1000))
    >>> result = recausal.discover(pd.DataFrame({"harvest": 2 * rain + noise, "rain": rain}))
    >>> result.edges[["cause", "effect", "directed"]]
      cause   effect  directed
    0  rain  harvest      True
    """
    validate_integer("bootstrap", bootstrap, 0, MAX_RESAMPLE_COUNT)
    merged_knowledge = _merge_knowledge(knowledge, tiers=tiers, exogenous=exogenous, outcomes=outcomes)
    estimator = _create_estimator(method, seed, jobs, merged_knowledge, kinds, settings)
    _validate_group_support(estimator, groups, bootstrap)
    reading_options: dict[str, Any] = {"sheet": sheet, "decimal": decimal, "header": header, "encoding": encoding}
    reader = TableReader(
        _add_group_column(columns, groups), use_value_labels=estimator.needs.is_mixed, **reading_options
    )

    with display_progress_bar(_is_progress_shown(progress)), report_compilation(), convert_memory_errors():
        with track_progress("Reading the table", 0.02):
            table, source_record = load_table(frame, reader)
            data, group_indices, notes = prepare_table(table, estimator, groups, missing, not_missing, drop_incomplete)
        _validate_effect_requests(effects, estimator, data, kinds)
        with track_progress("Fitting", 1 / (1 + bootstrap)):
            estimator.fit(data, groups=group_indices)
        resamples = run_bootstrap(estimator, data, bootstrap, groups=group_indices) if bootstrap else None

    result = _build_discovery(method, estimator, data, resamples, [*reader.notes, *notes])
    input_options = reading_options | {
        "drop_incomplete": drop_incomplete,
        "missing": missing,
        "not_missing": not_missing,
        "groups": "given by row" if _has_row_labels(groups) else groups,
    }
    record = _build_run_record(result, bootstrap, source_record, input_options)
    return replace(result, record=record, effects=[result.effect(*request) for request in effects])


def _merge_knowledge(source: KnowledgeSource | None, **options: Any) -> Knowledge | None:
    """Return the union of `source` and of the `Knowledge` fields in `options`, or None if all are None."""
    given_options = {name: value for name, value in options.items() if value is not None}
    parts = [Knowledge.from_source(part) for part in (source, given_options or None) if part is not None]
    return reduce(Knowledge.merge_knowledge, parts) if parts else None


def _create_estimator(
    method: str,
    seed: int,
    jobs: int | None,
    knowledge: Knowledge | None,
    kinds: Mapping[Hashable, ColumnKind] | None,
    settings: Mapping[str, object],
) -> Estimator:
    """Return the unfitted estimator for these arguments of `discover`, or raise an InputError if one is invalid."""
    job_count = joblib.cpu_count() if jobs in (None, -1) else jobs
    validate_integer("seed", seed, 0)
    validate_integer("jobs", job_count, 1)
    estimator = make_estimator(method, seed=seed, jobs=job_count, knowledge=knowledge, **settings)
    if kinds is None:
        return estimator
    if not estimator.capabilities.kinds:
        raise InputError(f"Only the method `auto` supports `kinds`; got the method {method!r}.")
    return estimator.set_params(kinds=kinds)


def _validate_group_support(estimator: Estimator, groups: Groups | None, resample_count: int) -> None:
    if groups is not None and not (estimator.capabilities.groups or resample_count):
        raise InputError(
            "Only the method `auto`, and the bootstrap of any method, support `groups`; "
            f"got {type(estimator).__name__} without `bootstrap`."
        )


def _has_row_labels(groups: Groups | None) -> bool:
    """Return whether `groups` is one label per row, as opposed to a column name or None."""
    return np.ndim(cast(ArrayLike, groups)) > 0


def _add_group_column(columns: Sequence[Hashable] | None, groups: Groups | None) -> Sequence[Hashable] | None:
    """Return the columns to read: `columns`, and the one that `groups` names."""
    if columns is None or groups is None or _has_row_labels(groups) or groups in columns:
        return columns
    return [*columns, cast(Hashable, groups)]


def _is_progress_shown(progress: bool | None) -> bool:
    """Return `progress` or, if it is None, whether this is a terminal or a notebook."""
    return (sys.stderr.isatty() or "ipykernel" in sys.modules) if progress is None else progress


def _require_node_models(estimator: Estimator) -> LikelihoodEstimator:
    if not estimator.capabilities.node_models:
        raise InputError(
            f"An effect needs a model of each variable, which {type(estimator).__name__} does not fit. "
            "Use the method `auto`."
        )
    return cast(LikelihoodEstimator, estimator)


def _validate_effect_requests(
    requests: Sequence[EffectRequest],
    estimator: Estimator,
    data: pd.DataFrame,
    kinds: Mapping[Hashable, ColumnKind] | None,
) -> None:
    for request in requests:
        _require_node_models(estimator)
        validate_effect_query(data, kinds, request)


def _build_bootstrap_graph(estimator: Estimator, resamples: BootstrapResult) -> MixedGraph:
    """Return the graph of the edges that the bootstrap kept."""
    names = estimator.names_
    adjacency = resamples.adjacency.to_numpy(bool)
    fitted_orientation = estimator.graph_.map_orientation
    map_orientation = None if fitted_orientation is None else fitted_orientation & adjacency
    graph = MixedGraph.from_adjacency(adjacency, names, map_orientation)
    return graph.mark_exogenous_edges(estimator.compute_exogenous_mask(names))


def _format_bootstrap_notes(resamples: BootstrapResult) -> list[str]:
    resample_count = format_number(len(resamples.graphs))
    notes = [f"The graph keeps the edges that occur in at least half of {resample_count} resamples."]
    if failures := resamples.failure_messages:
        notes.append(f"{format_number(len(failures))} more could not be fitted. The first error: {failures[0]}")
    return notes


def _add_edge_effects(edges: pd.DataFrame, estimator: LikelihoodEstimator, data: pd.DataFrame) -> pd.DataFrame:
    """Return `edges` with the sign and size of each direct effect."""
    with threadpool_limits(1), create_parallel_map(estimator.jobs) as parallel_map:
        effect_table = estimate_edge_effects(FittedGraph(estimator, data), parallel_map).set_index(["cause", "effect"])
    edge_pairs = list(zip(edges["cause"], edges["effect"]))
    return edges.join(effect_table.loc[edge_pairs].set_axis(edges.index))


def _build_discovery(
    method: str, estimator: Estimator, data: pd.DataFrame, resamples: BootstrapResult | None, input_notes: list[str]
) -> Discovery:
    """Return the result of the fitted `estimator` and of any bootstrap, with empty `record` and `effects`."""
    edges = resamples.edges if resamples else estimator.edges_
    if estimator.capabilities.node_models:
        edges = _add_edge_effects(edges, _require_node_models(estimator), data)
    return Discovery(
        graph=_build_bootstrap_graph(estimator, resamples) if resamples else estimator.graph_,
        edges=edges,
        adjacency=resamples.adjacency if resamples else estimator.adjacency_,
        frequencies=resamples.frequencies if resamples else None,
        method=method,
        kinds=getattr(estimator, "kinds_", None) or infer_column_kinds(data),
        notes=[*input_notes, *estimator.notes_, *(_format_bootstrap_notes(resamples) if resamples else ())],
        estimator=estimator,
        data=data,
        record={},
        effects=[],
    )


def _build_run_record(
    result: Discovery, resample_count: int, source_record: dict[str, Any], input_options: dict[str, Any]
) -> dict[str, Any]:
    """Return the content of run.json, except for the list of files."""
    estimator = result.estimator
    data = result.data
    data_record = {"rows": len(data), "columns": list(data), "values_sha256": compute_table_checksum(data)}
    return {
        "method": result.method,
        "requested_method": result.method,
        "settings": estimator.get_params() | {"knowledge": estimator.knowledge and asdict(estimator.knowledge)},
        "seed": estimator.seed,
        "bootstrap": resample_count,
        "input": source_record | data_record | input_options,
        "kinds": {str(name): kind for name, kind in result.kinds.items()},
        "missing": {str(name): count for name, count in data.isna().sum().items()},
        "notes": result.notes,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in RECORDED_PACKAGES},
    }
