"""Latent clusters of rows with different means, such as unrecorded batches. They make all columns dependent."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy import stats
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.mixture import GaussianMixture

from recausal.data.dataset import Dataset
from recausal.graph.knowledge import Constraints
from recausal.methods.auto.edge_validation import EdgeLosses, SubsetValidator, ValidatedGraph
from recausal.methods.auto.row_dependence import RowDependence, ValidationSubset, build_categorical_column
from recausal.models.scoring.model_score import ScoringModel
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet, get_parent_sets
from recausal.search.order_moves import NodePair
from recausal.stats.ranks import compute_scaled_midranks

MIN_COLUMN_COUNT = 4
MIN_EDGES_PER_COLUMN = 1.5
MAX_CLUSTER_COUNT = 12
MIN_ROWS_PER_CLUSTER = 20
MAX_FITTED_ROW_COUNT = 2000
# The fractions of the graph's gain over a linear model that clusters must explain, in screening and in the final fit.
MIN_SCREENING_GAIN_FRACTION = 0.4
MIN_EXPLAINED_GAIN_FRACTION = 0.8
MIN_NONLINEAR_GAIN = 20.0  # nats
MIN_MEAN_RESPONSIBILITY = 0.85  # Splitting a unimodal distribution would itself induce dependence.


class ClusterMixtureFit(NamedTuple):
    """A Gaussian mixture of the rows."""

    score_gain: float  # BIC over independent columns, in nats
    responsibilities: np.ndarray  # shape (row_count, cluster_count)


def _fit_gaussian_mixture(
    normal_scores: np.ndarray, cluster_count: int, start_count: int, seed: int
) -> ClusterMixtureFit:
    """Fit clusters with a shared covariance to `normal_scores`, of shape (row_count, column_count)."""
    row_count, column_count = normal_scores.shape
    fitted_scores = normal_scores[:MAX_FITTED_ROW_COUNT]
    mixture = GaussianMixture(cluster_count, covariance_type="tied", n_init=start_count, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(fitted_scores)
    log_densities = stats.norm.logpdf(fitted_scores[:, None], mixture.means_, np.sqrt(mixture.covariances_.diagonal()))
    marginal_log_densities = special.logsumexp(log_densities + np.log(mixture.weights_)[:, None], axis=1)
    gain_per_row = mixture.score(fitted_scores) - marginal_log_densities.sum(axis=1).mean()
    parameter_count = (cluster_count - 1) * (column_count + 1) + column_count * (column_count - 1) / 2
    score_gain = row_count * gain_per_row - parameter_count * np.log(row_count) / 2
    return ClusterMixtureFit(score_gain, mixture.predict_proba(normal_scores))


def _find_densely_connected_columns(dataset: Dataset, dag: np.ndarray) -> list[int]:
    """Return the non-discrete nodes with edges if clusters could explain so many edges, and otherwise no node."""
    connected_mask = (dag | dag.T).any(axis=0)
    nodes = [node for node, column in enumerate(dataset.columns) if not column.is_discrete and connected_mask[node]]
    is_dense = len(nodes) >= MIN_COLUMN_COUNT and dag[np.ix_(nodes, nodes)].sum() >= MIN_EDGES_PER_COLUMN * len(nodes)
    return nodes if is_dense else []


def find_latent_clusters(model: ScoringModel, dag: np.ndarray, seed: int) -> np.ndarray | None:
    """Return each row's cluster index if well-separated clusters explain the dependence about as well as `dag`."""
    dataset = model.dataset
    nodes = _find_densely_connected_columns(dataset, dag)
    if not nodes:
        return None
    ranks = np.array([compute_scaled_midranks(dataset.columns[node].level_indices) for node in nodes]).T
    normal_scores = special.ndtri(ranks)
    graph_gain = sum(
        model.score.score_parents(node, parents).score - model.score.score_parents(node, ()).score
        for node, parents in enumerate(get_parent_sets(dag))
        if parents
    )
    linear_gain = _fit_gaussian_mixture(normal_scores, 1, 1, seed).score_gain

    def compute_explained_fraction(fit: ClusterMixtureFit) -> float:
        return (fit.score_gain - linear_gain) / max(graph_gain - linear_gain, MIN_NONLINEAR_GAIN)

    cluster_counts = range(2, min(MAX_CLUSTER_COUNT, dataset.row_count // MIN_ROWS_PER_CLUSTER) + 1)
    screening_fits = (_fit_gaussian_mixture(normal_scores, count, 1, seed) for count in cluster_counts[1::4])
    if not any(compute_explained_fraction(fit) > MIN_SCREENING_GAIN_FRACTION for fit in screening_fits):
        return None
    fits = (_fit_gaussian_mixture(normal_scores, count, 3, seed) for count in cluster_counts)
    best_fit = max(fits, key=compute_explained_fraction)
    is_separated = best_fit.responsibilities.max(axis=1).mean() >= MIN_MEAN_RESPONSIBILITY
    if is_separated and compute_explained_fraction(best_fit) > MIN_EXPLAINED_GAIN_FRACTION:
        return best_fit.responsibilities.argmax(axis=1)
    return None


class LatentClusterValidator:
    """Rescores each edge within latent clusters. They are not a random sample of groups, so they are fixed effects."""

    def __init__(
        self,
        dependence: RowDependence,
        cluster_indices: np.ndarray,
        constraints: Constraints,
        parallel_map: ParallelMap,
    ) -> None:
        self.dependence = dependence
        self.cluster_column = build_categorical_column(cluster_indices)
        self.constraints = constraints
        self.subset_validator = SubsetValidator(self._build_subsets, constraints, parallel_map, "latent clusters")

    def _build_subsets(
        self, edge: NodePair, cause_parents: ParentSet, effect_parents: ParentSet
    ) -> list[ValidationSubset]:
        subsets = self.dependence.build_validation_subsets(edge, cause_parents, effect_parents)
        return [ValidationSubset(row_mask, (*columns, self.cluster_column)) for row_mask, columns in subsets]

    def validate_edges(self, dataset: Dataset, graph: ValidatedGraph) -> ValidatedGraph:
        """Return `graph` after the corrections, with no evidence for a direction that the constraints do not fix."""
        graph = self.subset_validator.validate_edges(dataset, graph)
        # The clusters were inferred from the same values, and their residual effect can mimic a direction.
        unbounded_loss = np.where(graph.dag, np.inf, np.nan)
        reversal_loss = np.where(self.constraints.allowed.T & graph.dag, 0, unbounded_loss)
        return graph.add_losses("cluster assignment", graph.dag, EdgeLosses(unbounded_loss, reversal_loss))
