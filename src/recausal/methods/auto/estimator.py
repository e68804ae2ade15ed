"""`auto` as an estimator: the sequence of its steps."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recausal.data.column import ColumnKind
from recausal.data.column_kinds import infer_column_kinds
from recausal.data.table import Needs, validate_table
from recausal.graph.knowledge import Constraints
from recausal.methods.auto.edge_features import calibrate_edges
from recausal.methods.auto.edge_validation import SubsetValidator, ValidatedGraph, combine_edge_losses
from recausal.methods.auto.latent_clusters import LatentClusterValidator, find_latent_clusters
from recausal.methods.auto.notes import format_dependence_notes, format_table_notes
from recausal.methods.auto.preparation import exclude_duplicates_and_outliers, validate_dataset_size
from recausal.methods.auto.row_dependence import RowDependence
from recausal.methods.auto.structural_em import run_structural_em
from recausal.methods.estimator import Capabilities
from recausal.methods.likelihood.branching import BranchingLikelihood
from recausal.methods.likelihood.estimator import GraphEstimate, LikelihoodEstimator
from recausal.methods.likelihood.preparation import SearchProblem, build_search_problem, encode_dataset
from recausal.models.penalties import compute_penalties
from recausal.models.scoring.family_selection import build_mixed_scores
from recausal.models.scoring.goodness_of_fit import FittedNodeCache
from recausal.models.scoring.model_score import ScoringModel, search_graph
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.order_search import SearchSettings


@dataclass(kw_only=True, eq=False)
class Auto(LikelihoodEstimator):
    """The likelihood search for columns of every kind, with missing values and dependent rows.

    Parameters
    ----------
    margin : float
        Reversals are also tried from every graph that scores within this many nats of the best graph.
        `p_direction`, and not the margin, decides which edges are directed.
    kinds : dict, optional
        The kinds of any columns, by name. The others are inferred.
    """

    margin: float = math.log(500)
    kinds: Mapping[Hashable, ColumnKind] | None = None

    needs: ClassVar[Needs] = BranchingLikelihood.needs._replace(kind="mixed", fewest_rows=20)
    capabilities: ClassVar[Capabilities] = LikelihoodEstimator.capabilities._replace(
        groups=True, kinds=True, calibrated=True
    )

    def validate_table(self, table: pd.DataFrame | ArrayLike, drop_incomplete: bool = False) -> pd.DataFrame:
        return validate_table(table, self.needs, drop_incomplete, self.kinds)

    def clone_for_resampling(self, frame: pd.DataFrame) -> Self:
        return replace(self, kinds=infer_column_kinds(frame, self.kinds))

    def _estimate_graph(
        self, frame: pd.DataFrame, constraints: Constraints, group_indices: np.ndarray | None, parallel_map: ParallelMap
    ) -> GraphEstimate:
        # With several families per node, a search without insertion moves misses more.
        settings = SearchSettings(self.margin, self.most_parents, self.seed, use_insertion_moves=True)
        with track_progress("Preparing the columns", 0.05):
            kinds = infer_column_kinds(frame, self.kinds)
            dataset = encode_dataset(frame, kinds, group_indices, parallel_map)
            validate_dataset_size(dataset)
            dataset, exclusion_notes = exclude_duplicates_and_outliers(dataset, frame)
            problem = build_search_problem(dataset, constraints, self.seed)
            dependence = RowDependence(problem.dataset)
        with track_progress("Searching", 0.87):
            model, graph = _select_families_and_search(problem, dependence, settings, parallel_map)
        with track_progress("Validating edges on independent rows", 0.7):
            graph = _validate_on_independent_rows(model, graph, problem, dependence, parallel_map)
            cluster_indices = find_latent_clusters(model, graph.dag, self.seed)
            if cluster_indices is not None:
                validator = LatentClusterValidator(dependence, cluster_indices, problem.constraints, parallel_map)
                graph = validator.validate_edges(model.dataset, graph)
        with track_progress("Calibrating the probabilities"):
            result = combine_edge_losses(graph)
            node_cache = FittedNodeCache(model, self.seed)
            assessment = calibrate_edges(node_cache, result, problem.constraints, parallel_map)
        notes = format_table_notes(frame, kinds) + exclusion_notes
        notes += format_dependence_notes(list(frame), dependence, cluster_indices)
        row_clusters = dependence.build_row_clusters(cluster_indices)
        return GraphEstimate(kinds, problem, result, node_cache, assessment, row_clusters, notes)


def _select_families_and_search(
    problem: SearchProblem, dependence: RowDependence, settings: SearchSettings, parallel_map: ParallelMap
) -> tuple[ScoringModel, ValidatedGraph]:
    """Select the families and search, inside structural EM if values are missing. Also return the final scores."""
    dataset = problem.dataset
    penalties = compute_penalties(dataset.row_count, dataset.column_count)
    if not dataset.is_complete:
        return run_structural_em(problem, penalties, dependence, settings, parallel_map)
    with track_progress("Selecting the families", 0.03):
        model = build_mixed_scores(dataset, penalties, parallel_map)
    return model, ValidatedGraph.from_search_result(search_graph(model, problem.constraints, settings, parallel_map))


def _validate_on_independent_rows(
    model: ScoringModel,
    graph: ValidatedGraph,
    problem: SearchProblem,
    dependence: RowDependence,
    parallel_map: ParallelMap,
) -> ValidatedGraph:
    """Validate the edges if rows are dependent. With missing values, structural EM has already done so."""
    if not problem.dataset.is_complete or not dependence.has_dependent_rows:
        return graph
    validator = SubsetValidator(dependence.build_validation_subsets, problem.constraints, parallel_map)
    return validator.validate_edges(model.dataset, graph)
