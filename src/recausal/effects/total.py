"""The total effect of an intervention on one variable, along all paths to another."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from recausal.data.column import ColumnKind
from recausal.data.column_kinds import encode_column, infer_column_kind
from recausal.effects.contrasts import OutcomeMeasure, VariableScale
from recausal.effects.fitted_graph import FittedGraph
from recausal.effects.formatting import format_values
from recausal.effects.regression_adjustment import IntervalEstimate, OutcomePredictor, ResponseCurve
from recausal.effects.result import Effect
from recausal.graph.algorithms import compute_topological_order, compute_transitive_closure
from recausal.graph.knowledge import format_unknown_column_error
from recausal.runtime.errors import InputError
from recausal.runtime.seeds import create_rng

TOTAL_DRAW_COUNT = 30_000
MIN_DRAWS_PER_ROW = 4
MAX_AVERAGED_ROW_COUNT = 5000
MIN_ROWS_PER_COVARIATE = 20  # With fewer, only direct causes are adjusted for.
MAX_ENUMERATED_EDGE_COUNT = 6  # Up to this many undirected edges at the cause, every orientation is tried.
DIFFERENCE_Z_THRESHOLD = 3.0
MIN_ROWS_PER_LEVEL = 10
ZERO_EFFECT = IntervalEstimate(0.0, 0.0, 0.0)

type ValuePair = Sequence[Hashable] | np.ndarray
type EffectRequest = tuple[Hashable, Hashable] | tuple[Hashable, Hashable, ValuePair | None] | list


class StratifiedGenerator(np.random.Generator):
    """Stratifies the uniform draws of each row over its `repeat_count` repeats, to reduce their mean's variance."""

    repeat_count: int

    def random(self, size: Any = None, *_: Any, **__: Any) -> Any:
        strata = np.indices((self.repeat_count, np.prod(size) // self.repeat_count))[0]
        return ((self.permuted(strata, axis=0) + super().random(strata.shape)) / self.repeat_count).reshape(size)


def _build_monte_carlo_predictor(
    graph: FittedGraph,
    cause: int,
    effect: int,
    simulated_mask: np.ndarray,
    outcome: OutcomeMeasure,
    row_indices: np.ndarray,
) -> OutcomePredictor:
    """Return a predictor that samples the nodes of `simulated_mask`, with common random numbers across its calls."""
    simulated_nodes = [node for node in compute_topological_order(graph.dag).tolist() if simulated_mask[node]]
    repeat_count = max(TOTAL_DRAW_COUNT // len(row_indices), MIN_DRAWS_PER_ROW) if simulated_nodes else 1
    input_nodes = {parent for node in (*simulated_nodes, effect) for parent in graph.parents[node]}
    observed_nodes = input_nodes - set(simulated_nodes)

    def predict_means(cause_value: float | None, row_count: int) -> np.ndarray:
        repeated_indices = np.tile(row_indices[:row_count], repeat_count)
        draw_count = len(repeated_indices)
        values_by_node = {node: graph.get_values(node, repeated_indices) for node in observed_nodes}
        if cause_value is not None:
            values_by_node[cause] = np.full(draw_count, cause_value)
        for node in simulated_nodes:
            rng = StratifiedGenerator(create_rng(graph.seed, "effect", node).bit_generator)
            rng.repeat_count = repeat_count
            parent_values = [values_by_node[parent] for parent in graph.parents[node]]
            draws = graph.nodes[node].draw_values(parent_values, draw_count, rng)
            values_by_node[node] = np.maximum(draws.round(), 0) if graph.columns[node].kind == "count" else draws
        parent_values = [values_by_node[parent] for parent in graph.parents[effect]]
        means = graph.predict_outcome_means(effect, outcome, parent_values, draw_count)
        return means.reshape(repeat_count, -1).mean(axis=0)

    return predict_means


@dataclass
class EffectQuery:
    """The total effect on `outcome` of changing the node `cause` between its two `cause_values`."""

    graph: FittedGraph
    undirected_mask: np.ndarray
    cause: int
    effect: int
    cause_values: np.ndarray
    outcome: OutcomeMeasure

    def __post_init__(self) -> None:
        graph = self.graph
        self.row_indices = graph.find_observed_rows(self.cause, self.effect)
        self.outcome_values = self.outcome.compute_values(graph.get_values(self.effect, self.row_indices))
        # Edges between exogenous variables are not causal.
        self.dag = graph.dag & ~graph.exogenous_mask
        allowed_mask = graph.constraints.allowed & ~graph.exogenous_mask
        self.reachability = compute_transitive_closure(self.dag)
        self.allowed_reachability = compute_transitive_closure(allowed_mask) & ~graph.constraints.precedence.T
        self.directed_mask = self.dag & ~self.undirected_mask
        # The order that holds in every orientation of the undirected edges.
        self.precedence = compute_transitive_closure(self.directed_mask | graph.constraints.precedence)

    def find_zero_effect_reason(self) -> str | None:
        """Return the reason why no causal path is possible, or None if one is."""
        cause_name = self.graph.names[self.cause]
        effect_name = self.graph.names[self.effect]
        if not self.allowed_reachability[self.cause, self.effect]:
            return f"Prior knowledge excludes any causal path from {cause_name!r} to {effect_name!r}."
        if self.precedence[self.effect, self.cause]:
            return (
                f"The directed edges order {effect_name!r} before {cause_name!r}. "
                "The zero effect holds only if their directions are correct."
            )
        return None

    def _estimate_response_curve(self, covariates: Sequence[int], predictor: OutcomePredictor | None) -> ResponseCurve:
        regression = self.graph.build_regression(self.cause, covariates, self.row_indices)
        return regression.estimate_response_curve(
            self.outcome_values, self.cause_values, predictor, MAX_AVERAGED_ROW_COUNT
        )

    def _estimate_by_simulation(self, covariate_mask: np.ndarray) -> tuple[IntervalEstimate, list[int]]:
        """Return the estimate and its adjustment set, with the nodes of `covariate_mask` held as observed."""
        graph = self.graph
        simulated_mask = self.reachability[:, self.effect] & ~covariate_mask
        simulated_mask[self.cause] = False
        if covariate_mask.sum() * MIN_ROWS_PER_COVARIATE > len(self.row_indices):
            children = [self.cause, self.effect, *np.flatnonzero(simulated_mask)]
            covariate_mask = covariate_mask & graph.dag[:, children].any(axis=1)
        covariates = np.flatnonzero(covariate_mask).tolist()
        predictor = _build_monte_carlo_predictor(
            graph, self.cause, self.effect, simulated_mask, self.outcome, self.row_indices
        )
        return self._estimate_response_curve(covariates, predictor).estimate_difference(), covariates

    def estimate_in_best_graph(self) -> tuple[IntervalEstimate, list[int]]:
        """Return the estimate in the most probable graph, and its adjustment set.

        That set has the nodes that cannot follow the cause, with or without an edge. An ancestor of the outcome that
        is unordered with the cause is a weak confounder, a weak mediator, or neither. The interval covers all three.
        """
        cause = self.cause
        effect = self.effect
        reachability = self.reachability
        if reachability[effect, cause]:
            parents = np.flatnonzero(self.dag[:, cause]).tolist()
            if effect in parents:
                return ZERO_EFFECT, []
            return self._estimate_response_curve(parents, None).estimate_difference(), parents
        non_descendant_mask = ~reachability[cause] & ~reachability[effect]
        non_descendant_mask[[cause, effect]] = False
        earlier_mask = non_descendant_mask & (reachability[:, cause] | ~self.allowed_reachability[cause])
        later_mask = non_descendant_mask & ~earlier_mask & ~self.allowed_reachability[:, cause]
        ordered_mask = earlier_mask | later_mask | reachability[later_mask].any(axis=0)
        unordered_mask = non_descendant_mask & reachability[:, effect] & ~ordered_mask
        interval, covariates = self._estimate_by_simulation(earlier_mask | unordered_mask)
        if unordered_mask.any():
            alternative, _ = self._estimate_by_simulation(earlier_mask)
            interval = interval._replace(
                low=min(interval.low, alternative.low), high=max(interval.high, alternative.high)
            )
        return interval, covariates

    def _enumerate_parent_sets(self, neighbours: list[int]) -> Iterator[frozenset[int]]:
        """Yield the subsets of `neighbours` that can be parents of the cause without creating a cycle.

        Beyond MAX_ENUMERATED_EDGE_COUNT neighbours, only the two smallest and two largest sizes are tried.
        """
        neighbour_count = len(neighbours)
        sizes: Sequence[int] = range(neighbour_count + 1)
        if neighbour_count > MAX_ENUMERATED_EDGE_COUNT:
            sizes = (0, 1, neighbour_count - 1, neighbour_count)
        for size in sizes:
            for parents in map(frozenset, combinations(neighbours, size)):
                ancestor_mask = self.precedence[:, self.cause].copy()
                descendant_mask = self.precedence[self.cause].copy()
                for neighbour in neighbours:
                    if neighbour in parents:
                        ancestor_mask |= self.precedence[:, neighbour]
                        ancestor_mask[neighbour] = True
                    else:
                        descendant_mask |= self.precedence[neighbour]
                        descendant_mask[neighbour] = True
                if not (ancestor_mask & descendant_mask).any():
                    yield parents

    def estimate_across_orientations(self) -> tuple[list[IntervalEstimate], list[int]]:
        """Return an estimate per orientation of the cause's undirected edges, and the neighbours that change it.

        The cause's parents are a valid adjustment set however the other edges point (Maathuis et al. 2009).
        """
        exogenous_mask = self.graph.exogenous_mask
        neighbours = np.flatnonzero(self.undirected_mask[self.cause] & ~exogenous_mask).tolist()
        if exogenous_mask[self.cause] or not neighbours:
            return [], []
        directed_parents = np.flatnonzero(self.directed_mask[:, self.cause]).tolist()
        effect_descendant_mask = compute_transitive_closure(self.directed_mask)[self.effect]

        @cache
        def estimate_with_influences(parents: frozenset[int]) -> tuple[IntervalEstimate, np.ndarray]:
            if self.effect in parents or effect_descendant_mask[list(parents)].any():
                return ZERO_EFFECT, np.zeros(1)
            response = self._estimate_response_curve([*directed_parents, *sorted(parents)], None)
            return response.estimate_difference(), np.diff(response.influences)[:, 0]

        def has_different_estimates(first_parents: frozenset[int], second_parents: frozenset[int]) -> bool:
            """Return whether the difference is significant, and exceeds the smaller of the two standard errors."""
            first, first_influences = estimate_with_influences(first_parents)
            second, second_influences = estimate_with_influences(second_parents)
            if len(first_influences) != len(second_influences):
                return ZERO_EFFECT in (first, second) and (first.is_significant or second.is_significant)
            difference_standard_error = np.hypot.reduce(first_influences - second_influences)
            min_standard_error = min(np.hypot.reduce(first_influences), np.hypot.reduce(second_influences))
            threshold = max(DIFFERENCE_Z_THRESHOLD * difference_standard_error, min_standard_error)
            return abs(first.estimate - second.estimate) > threshold

        parent_sets = list(self._enumerate_parent_sets(neighbours))

        def is_influential(neighbour: int) -> bool:
            return any(
                parents ^ {neighbour} in parent_sets and has_different_estimates(parents, parents ^ {neighbour})
                for parents in parent_sets
            )

        intervals = [estimate_with_influences(parents)[0] for parents in parent_sets]
        return intervals, list(filter(is_influential, neighbours))

    def generate_support_warnings(self) -> Iterator[str]:
        """Yield a warning for each of `cause_values` that is outside the observed range, or is a rare level."""
        scale = self.graph.get_scale(self.cause)
        column = scale.column
        observed_values = self.graph.get_values(self.cause, self.row_indices)
        for value in self.cause_values:
            if not column.labels and not observed_values.min() <= value <= observed_values.max():
                value_text, min_text, max_text = format_values(value, observed_values.min(), observed_values.max())
                yield (
                    f"{value_text} is outside the observed range of {column.name!r}, {min_text} to {max_text}. "
                    "The estimate is an extrapolation, and the confidence interval does not account for that."
                )
            elif column.is_discrete and (row_count := np.sum(observed_values == value)) < MIN_ROWS_PER_LEVEL:
                yield f"{column.name!r} has the level {scale.decode_value(value)!r} in only {row_count} of the rows."


def _find_column_index(name: Hashable, names: list[Hashable]) -> int:
    """Return the index of `name`, compared as text because the command line gives names as text."""
    name_texts = list(map(str, names))
    if str(name) not in name_texts:
        raise InputError(f"Effect: {format_unknown_column_error(name, names)}")
    return name_texts.index(str(name))


def _resolve_effect_indices(
    names: list[Hashable], cause: Hashable, effect: Hashable, values: ValuePair | None
) -> tuple[int, int]:
    """Return the indices of `cause` and `effect` in `names`, or raise an InputError if the query is malformed."""
    cause_index = _find_column_index(cause, names)
    effect_index = _find_column_index(effect, names)
    if cause_index == effect_index:
        raise InputError(f"`cause` and `effect` must be two different columns; both are {cause!r}.")
    if values is not None and (np.ndim(np.array(values, object)) != 1 or len(values) != 2):
        raise InputError(f"`values` must be the two values of {cause!r} to compare; got {values!r}.")
    return cause_index, effect_index


def validate_effect_query(
    data: pd.DataFrame, kinds: Mapping[Hashable, ColumnKind] | None, request: EffectRequest
) -> None:
    """Raise an InputError if `request` has an unknown column or an invalid value. This needs no fit."""
    if not isinstance(request, list | tuple) or len(request) not in (2, 3):
        raise InputError(f"An entry of `effects` must be (cause, effect) or (cause, effect, values); got {request!r}.")
    values = request[2] if len(request) == 3 else None
    cause_index, _ = _resolve_effect_indices(list(data), request[0], request[1], values)
    cause_column = data.iloc[:, cause_index]
    kind = (kinds or {}).get(cause_column.name) or infer_column_kind(cause_column)
    scale = VariableScale(encode_column(cause_column, kind), cause_column)
    for value in () if values is None else values:
        scale.encode_value(value)


def estimate_total_effect(
    graph: FittedGraph,
    adjacency: np.ndarray,
    cause: Hashable,
    effect: Hashable,
    values: ValuePair | None,
    level: Hashable | None,
) -> Effect:
    """Return the total effect of `cause` on `effect`, or on the probability of its `level`, between two `values`.

    An edge of `graph` is treated as undirected if `adjacency` has both of its entries.
    """
    cause_index, effect_index = _resolve_effect_indices(graph.names, cause, effect, values)
    cause_scale = graph.get_scale(cause_index)
    effect_scale = graph.get_scale(effect_index)
    outcome = OutcomeMeasure.from_scale(effect_scale, level)
    if values is None:
        cause_values = cause_scale.compute_default_contrast()
    else:
        cause_values = np.array([cause_scale.encode_value(value) for value in values], float)
    query = EffectQuery(graph, adjacency & adjacency.T, cause_index, effect_index, cause_values, outcome)
    cause_name = graph.names[cause_index]
    contrast = (cause_scale.decode_value(cause_values[0]), cause_scale.decode_value(cause_values[1]))
    build_effect = partial(Effect, cause_name, graph.names[effect_index], contrast, outcome.format_unit(effect_scale))
    if reason := query.find_zero_effect_reason():
        return build_effect(*ZERO_EFFECT, range=(0.0, 0.0), depends_on=[], adjusted_for=[], notes=[reason])
    best_interval, covariates = query.estimate_in_best_graph()
    alternative_intervals, influential_neighbours = query.estimate_across_orientations()
    intervals = [best_interval]
    if influential_neighbours or best_interval == ZERO_EFFECT:
        intervals += alternative_intervals
    estimates, lows, highs = zip(*map(outcome.clip_interval, intervals))
    return build_effect(
        estimate=np.nan if influential_neighbours else estimates[0],
        low=min(lows),
        high=max(highs),
        range=(min(estimates), max(estimates)) if influential_neighbours else (estimates[0], estimates[0]),
        depends_on=[(cause_name, graph.names[neighbour]) for neighbour in influential_neighbours],
        adjusted_for=[graph.names[covariate] for covariate in covariates],
        notes=list(query.generate_support_warnings()),
    )
