"""The base classes of the estimators that search for the graph with the highest marginal likelihood."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from recausal.data.column import ColumnKind
from recausal.data.dataset import Dataset
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Capabilities, Estimator
from recausal.methods.likelihood.preparation import SearchProblem, build_search_problem, encode_dataset
from recausal.methods.likelihood.result import (
    EdgeAssessment,
    RowClusters,
    build_finding,
    describe_nodes,
    format_search_notes,
)
from recausal.models.scoring.goodness_of_fit import FittedNodeCache
from recausal.models.scoring.model_score import ScoringModel, search_graph
from recausal.runtime.errors import validate_integer
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap, create_parallel_map
from recausal.search.order_search import SearchResult, SearchSettings

DEFAULT_MAX_PARENT_COUNT = 12  # The time of a fit is quadratic in the parent count, and more parents are hard to read.


class GraphEstimate(NamedTuple):
    """The results of a likelihood method's steps. Nodes are indexed as in `problem`."""

    kinds: dict[Hashable, ColumnKind]
    problem: SearchProblem
    result: SearchResult
    node_cache: FittedNodeCache
    assessment: EdgeAssessment
    row_clusters: RowClusters = RowClusters()
    notes: Sequence[str] = ()


@dataclass(kw_only=True, eq=False)
class LikelihoodEstimator(Estimator):
    """Estimates the graph with the highest penalised marginal likelihood.

    Parameters
    ----------
    margin : float
        An edge is undirected if a graph with its reverse scores within this many nats of the best graph.
    most_parents : int
        The maximum number of parents of a variable, apart from required ones. `notes_` says where the limit binds.

    Attributes
    ----------
    kinds_ : dict
        The kind of each column.
    nodes_ : dict
        The `FittedNode` of each variable in the best graph.
    transforms_ : DataFrame
        The probability integral transform of each variable, at the rows of the residual diagnostics.
    dataset_ : Dataset
        The fitted rows, in random order, with any missing values imputed.
    row_clusters_ : RowClusters
        The dependence between those rows.
    """

    margin: float
    most_parents: int = DEFAULT_MAX_PARENT_COUNT

    capabilities: ClassVar[Capabilities] = Capabilities(knowledge=True, node_models=True, map_orientation=True)

    def _estimate_graph(
        self, frame: pd.DataFrame, constraints: Constraints, group_indices: np.ndarray | None, parallel_map: ParallelMap
    ) -> GraphEstimate:
        """Run the method's steps on the validated table, and set no attribute."""
        raise NotImplementedError

    def _fit_frame(self, frame: pd.DataFrame, constraints: Constraints, group_indices: np.ndarray | None) -> Finding:
        validate_integer("most_parents", self.most_parents, 1)
        with create_parallel_map(self.jobs) as parallel_map:
            with track_progress(fraction=0.93):
                estimate = self._estimate_graph(frame, constraints, group_indices, parallel_map)
            node_by_table_column = estimate.problem.node_by_table_column
            with track_progress("Running residual diagnostics"):
                descriptions = describe_nodes(estimate.node_cache, estimate.result, node_by_table_column, parallel_map)
        self.kinds_ = estimate.kinds
        self.nodes_ = descriptions.nodes
        self.transforms_ = descriptions.transforms
        self.dataset_ = estimate.node_cache.dataset.select_columns(node_by_table_column.tolist())
        self.row_clusters_ = estimate.row_clusters
        branching_nodes = [node for node in self.nodes_.values() if node.family == "branching"]
        include_alphas = any(node.parents or not self.needs.is_mixed for node in branching_nodes)
        finding = build_finding(
            estimate.result, estimate.assessment, descriptions, node_by_table_column, include_alphas
        )
        capped_names = [name for name, node in zip(frame, node_by_table_column) if node in estimate.result.capped_nodes]
        unconverged_names = list(dict.fromkeys(descriptions.audit_tables["unconverged"]["variable"]))
        search_notes = format_search_notes(capped_names, unconverged_names, self.most_parents)
        return finding._replace(notes=[*estimate.notes, *search_notes])

    def score(self, table: pd.DataFrame | np.ndarray, y: None = None) -> float:
        """Return the mean log-likelihood of the rows of `table` under the fitted graph, as model selection needs.

        Parameters
        ----------
        table : DataFrame or array of shape (row_count, variable_count)
            The fitted variables. Rows in which any of them is missing are skipped, and other columns are ignored.
        y : None
            Ignored, as in scikit-learn.
        """
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, columns=self.names_)
        complete_rows = frame.filter(items=self.names_).dropna()
        return float(sum(node.logpdf(complete_rows).mean() for node in self.nodes_.values()))


@dataclass(kw_only=True, eq=False)
class SingleFamilyEstimator(LikelihoodEstimator):
    """A likelihood estimator in which all columns have one kind and all nodes have one family."""

    column_kind: ClassVar[ColumnKind]

    def build_scores(self, dataset: Dataset, parallel_map: ParallelMap) -> ScoringModel:
        """Return the family's scores for `dataset`."""
        raise NotImplementedError

    def _estimate_graph(
        self, frame: pd.DataFrame, constraints: Constraints, group_indices: np.ndarray | None, parallel_map: ParallelMap
    ) -> GraphEstimate:
        kinds = dict.fromkeys(frame.columns, self.column_kind)
        with track_progress("Preparing the columns", 0.08):
            problem = build_search_problem(encode_dataset(frame, kinds, None, parallel_map), constraints, self.seed)
            model = self.build_scores(problem.dataset, parallel_map)
        with track_progress("Searching"):
            settings = SearchSettings(self.margin, self.most_parents, self.seed)
            result = search_graph(model, problem.constraints, settings, parallel_map)
        assessment = EdgeAssessment(undirected_mask=result.reversal_loss < self.margin)
        return GraphEstimate(kinds, problem, result, FittedNodeCache(model, self.seed), assessment)
