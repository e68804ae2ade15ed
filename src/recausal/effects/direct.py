"""The direct effect along an edge: the child's mean as one parent changes and the others stay as observed."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from recausal.effects.contrasts import OutcomeMeasure
from recausal.effects.fitted_graph import FittedGraph
from recausal.effects.regression_adjustment import IntervalEstimate, ResponseCurve
from recausal.runtime.errors import InputError
from recausal.runtime.thread_pool import ParallelMap

SIGN_GRID_POINT_COUNT = 7
SIGN_TAIL_FRACTION = 0.025
MAX_OPPOSING_VARIATION_FRACTION = 0.15  # A curve with more of its total variation against its trend has no sign.
MIN_AVERAGED_ROW_COUNT = 400
MAX_AVERAGED_ROW_COUNT = 4000
AVERAGING_SUBSAMPLE_RATIO = 8
EFFECT_SIZE_COLUMNS = ["size", "low", "high", "from", "to", "unit"]
MISSING_ESTIMATE = IntervalEstimate(np.nan, np.nan, np.nan)


class EdgeCurve(NamedTuple):
    """The response curve of an edge, and the measure of the child that it describes."""

    outcome: OutcomeMeasure
    response: ResponseCurve


def estimate_edge_curve(
    graph: FittedGraph, cause: int, effect: int, cause_values: np.ndarray, outcome: OutcomeMeasure | None = None
) -> EdgeCurve:
    """Return the mean of `outcome` with the node `cause` set to each of `cause_values`.

    For a nominal node `effect`, the default `outcome` is the level whose probability varies most.
    """
    parents = graph.parents[effect]
    row_indices = graph.find_observed_rows(cause, effect)
    effect_scale = graph.get_scale(effect)
    observed_parent_values = [graph.get_values(parent, row_indices) for parent in parents]

    def predict_means(measure: OutcomeMeasure, cause_value: float | None, row_count: int) -> np.ndarray:
        row_count = min(row_count, len(row_indices))
        parent_values = [values[:row_count] for values in observed_parent_values]
        if cause_value is not None:
            parent_values[parents.index(cause)] = np.full(row_count, cause_value)
        return graph.predict_outcome_means(effect, measure, parent_values, row_count)

    def compute_mean_range(measure: OutcomeMeasure) -> float:
        return np.ptp([predict_means(measure, value, MIN_AVERAGED_ROW_COUNT).mean() for value in cause_values])

    if outcome is None and effect_scale.is_nominal:
        measures = (OutcomeMeasure(effect_scale.column, level) for level in effect_scale.get_frequent_levels())
        outcome = max(measures, key=compute_mean_range)
    outcome = outcome or OutcomeMeasure.from_scale(effect_scale)
    regression = graph.build_regression(cause, (parent for parent in parents if parent != cause), row_indices)
    outcome_values = outcome.compute_values(graph.get_values(effect, row_indices))
    subsample_size = len(row_indices) / AVERAGING_SUBSAMPLE_RATIO
    averaged_row_count = int(np.clip(subsample_size, MIN_AVERAGED_ROW_COUNT, MAX_AVERAGED_ROW_COUNT))
    predictor = partial(predict_means, outcome)
    response = regression.estimate_response_curve(outcome_values, cause_values, predictor, averaged_row_count)
    return EdgeCurve(outcome, response)


def _classify_sign(response: ResponseCurve) -> str:
    """Return "rising" or "falling" for a significant trend that is monotonic up to noise, and otherwise "neither"."""
    trend = response.estimate_difference().estimate
    steps = [response.estimate_difference(index, index + 1) for index in range(len(response.means) - 1)]
    significant_opposing_variation = sum(
        abs(step.estimate) for step in steps if step.is_significant and step.estimate * trend < 0
    )
    increments = np.diff(response.means) * np.sign(trend)
    max_opposing_variation = MAX_OPPOSING_VARIATION_FRACTION * np.abs(increments).sum()
    opposing_variation = -increments[increments < 0].sum()
    is_monotonic = significant_opposing_variation <= max_opposing_variation and opposing_variation < abs(trend)
    # The trend is tested across the whole grid and across its central half.
    is_significant = any(
        response.estimate_difference(offset, -1 - offset).is_significant for offset in (0, len(steps) // 4)
    )
    if not (is_monotonic and is_significant):
        return "neither"
    return "rising" if trend > 0 else "falling"


def _summarise_edge_effect(graph: FittedGraph, cause: int, effect: int) -> list[Hashable]:
    """Return the values of `cause`, `effect`, `sign` and EFFECT_SIZE_COLUMNS for one edge."""
    names = [graph.names[cause], graph.names[effect]]
    cause_scale = graph.get_scale(cause)
    effect_scale = graph.get_scale(effect)
    cause_values = cause_scale.build_grid(SIGN_GRID_POINT_COUNT, SIGN_TAIL_FRACTION)
    try:
        outcome, response = estimate_edge_curve(graph, cause, effect, cause_values)
    except InputError:  # Prior knowledge can require an edge between columns that are never observed together.
        return [*names, "neither", *MISSING_ESTIMATE, None, None, None]
    first_index, second_index = map(cause_values.tolist().index, cause_scale.compute_default_contrast())
    if cause_scale.is_nominal:
        second_index = int(np.abs(response.means - response.means[first_index]).argmax())
    sign = "neither" if cause_scale.is_nominal or effect_scale.is_nominal else _classify_sign(response)
    size = MISSING_ESTIMATE
    if not graph.exogenous_mask[effect]:
        size = outcome.clip_interval(response.estimate_difference(first_index, second_index))
    contrast = [cause_scale.decode_value(cause_values[index]) for index in (first_index, second_index)]
    return [*names, sign, *size, *contrast, outcome.format_unit(effect_scale)]


def estimate_edge_effects(graph: FittedGraph, parallel_map: ParallelMap) -> pd.DataFrame:
    """Return one row per edge, with `cause`, `effect`, `sign` and EFFECT_SIZE_COLUMNS.

    An edge between exogenous variables has a sign but no size, since neither causes the other.
    """
    records = list(parallel_map(lambda edge: _summarise_edge_effect(graph, *edge), np.argwhere(graph.dag).tolist()))
    table = pd.DataFrame(records, columns=["cause", "effect", "sign", *EFFECT_SIZE_COLUMNS], dtype=object)
    return table.astype(dict.fromkeys(["size", "low", "high"], float)).infer_objects()
