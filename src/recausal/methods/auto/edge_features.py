"""The features from which the calibration computes each edge's probabilities.

All but `direction` are the same for an edge and its reverse. The column names are stored in the audit table:

    direction   the score lost by reversing the edge, in nats
    lead        the score lost by the best graph without the edge, in nats
    rows        the row count
    ties        the fraction of tied values, in the end with more levels
    neighbours  the number of nodes adjacent to both ends, which hidden causes increase
    discord     the log variance ratio of the row log-likelihood differences under the reversal
    few_rows    the fraction of `direction` that comes from outlying rows
    branching   whether both ends have the branching family
"""

import numpy as np
import pandas as pd

from recausal.graph.knowledge import Constraints
from recausal.methods.auto.calibration import MIN_DIRECTION_PROBABILITY, Calibration
from recausal.methods.likelihood.result import EdgeAssessment
from recausal.models.scoring.goodness_of_fit import FittedNodeCache
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import get_parent_sets
from recausal.search.order_moves import NodePair
from recausal.search.order_search import EdgeReversal, SearchResult

# A smaller reversal loss never directs an edge and a larger one always does, so neither needs the reversal refitted.
MIN_COMPARED_REVERSAL_LOSS = 1.0
MAX_COMPARED_REVERSAL_LOSS = 400.0
NULL_DIFFERENCE_VARIANCE = 10.0  # that a few fitted parameters add to a log-likelihood difference
MAX_INLIER_DIFFERENCE = 1.0  # nats per row
MAX_ROW_DIFFERENCE = 20.0  # nats per row
FEATURE_COLUMNS = [
    "cause",
    "effect",
    "direction",
    "lead",
    "rows",
    "ties",
    "neighbours",
    "discord",
    "few_rows",
    "branching",
]


def _compare_row_likelihoods(node_cache: FittedNodeCache, reversal: EdgeReversal | None) -> tuple[float, float]:
    """Return the log variance ratio and the outliers' fraction of the log-likelihood differences under `reversal`.

    If the graph's model is right, the variance of the summed difference is about twice its mean. Two misspecified
    models can be far apart and still fit about equally well (Vuong 1989).
    """
    if reversal is None or not MIN_COMPARED_REVERSAL_LOSS < reversal.loss < MAX_COMPARED_REVERSAL_LOSS:
        return 0.0, 0.0
    node_differences = [
        node_cache.get_log_likelihoods(*best_key) - node_cache.get_log_likelihoods(*alternative_key)
        for best_key, alternative_key in reversal.fit_key_pairs
    ]
    differences = np.nan_to_num(np.sum(node_differences, axis=0)).clip(-MAX_ROW_DIFFERENCE, MAX_ROW_DIFFERENCE)
    row_count = node_cache.dataset.row_count
    observed_variance = row_count * differences.var() + NULL_DIFFERENCE_VARIANCE
    log_variance_ratio = np.log(observed_variance / (2 * reversal.loss + NULL_DIFFERENCE_VARIANCE))
    outlier_loss = row_count * np.mean(differences - differences.clip(-MAX_INLIER_DIFFERENCE, MAX_INLIER_DIFFERENCE))
    return float(log_variance_ratio), float(np.clip(outlier_loss / reversal.loss, 0, 1))


def build_feature_table(node_cache: FittedNodeCache, result: SearchResult, parallel_map: ParallelMap) -> pd.DataFrame:
    """Return one row per edge of the result's DAG, in row-major order, with node indices as `cause` and `effect`."""
    dataset = node_cache.dataset
    skeleton = result.dag | result.dag.T
    parent_sets = get_parent_sets(result.dag)

    def compute_features(edge: NodePair) -> tuple:
        cause, effect = edge
        tie_fraction = 1 - max(len(dataset.columns[node].levels) for node in edge) / dataset.row_count
        shared_neighbour_count = np.sum(skeleton[cause] & skeleton[effect])
        is_branching = all(node_cache.get_distribution(node, parent_sets[node]).family == "branching" for node in edge)
        losses = result.reversal_loss[edge], result.absence_loss[edge]
        comparison = _compare_row_likelihoods(node_cache, result.reversals.get(edge))
        return *edge, *losses, dataset.row_count, tie_fraction, shared_neighbour_count, *comparison, is_branching

    edges = map(tuple, np.argwhere(result.dag).tolist())
    return pd.DataFrame(parallel_map(compute_features, edges), columns=FEATURE_COLUMNS)


def calibrate_edges(
    node_cache: FittedNodeCache, result: SearchResult, constraints: Constraints, parallel_map: ParallelMap
) -> EdgeAssessment:
    """Return each edge's probabilities. An edge is undirected if `p_direction` is below MIN_DIRECTION_PROBABILITY."""
    features = build_feature_table(node_cache, result, parallel_map)
    calibration = Calibration.from_file()
    p_edge, p_direction = np.full((2, *result.dag.shape), np.nan)
    p_edge[result.dag] = np.where(constraints.required[result.dag], 1, calibration.predict_edge_probabilities(features))
    p_direction[result.dag] = calibration.predict_direction_probabilities(features)
    names = node_cache.dataset.names
    named_ends = {end: [names[node] for node in features[end]] for end in ("cause", "effect")}
    return EdgeAssessment(
        undirected_mask=p_direction < MIN_DIRECTION_PROBABILITY,
        probabilities={"p_edge": p_edge, "p_direction": p_direction},
        audit_tables={"calibration": features.assign(**named_ends)},
    )
