"""Order identification, then pruning: Algorithms 1 and 2 of Uemura et al., which are RESIT's with another criterion."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.graph.mixed_graph import build_adjacency_from_parents
from recausal.runtime.errors import FitError
from recausal.runtime.formatting import format_names
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import create_parallel_map

AuditRecord = Mapping[str, object]


class CriterionResult(NamedTuple):
    """A dependence loss or a p-value, with extra columns for its audit record."""

    value: float
    details: AuditRecord


class IndependenceCriterion(Protocol):
    """A measure of the dependence between a model's residuals and its causes."""

    def compute_dependence_losses(self, sinks: list[int], remaining_nodes: list[int], /) -> list[CriterionResult]:
        """Return the loss of each of `sinks` as the effect of the other `remaining_nodes`; inf if its fit fails."""

    def compute_removal_p_value(
        self, effect: int, kept_causes: list[int], removed_cause: int, predecessors: list[int], /
    ) -> CriterionResult:
        """Return the p-value of the hypothesis that the model of `effect` holds without `removed_cause`."""


def identify_order(
    criterion: IndependenceCriterion, names: Sequence[Hashable], constraints: Constraints
) -> tuple[list[int], list[AuditRecord]]:
    """Return a causal order, by repeatedly removing the sink with the lowest loss (Algorithm 1), and audit records."""
    remaining_nodes = list(range(len(names)))
    order: list[int] = []
    records: list[AuditRecord] = []
    with track_progress("Ordering", 0.5) as stage:
        while remaining_nodes:
            remaining_count = len(remaining_nodes)
            candidates = [node for node in remaining_nodes if not constraints.precedence[node, remaining_nodes].any()]
            sink = candidates[0]
            if len(candidates) > 1:
                results = criterion.compute_dependence_losses(candidates, remaining_nodes)
                losses = [result.value for result in results]
                if not np.isfinite(losses).any():
                    raise FitError(
                        f"No sink can be selected among {format_names([names[node] for node in candidates])}: no "
                        "fitted model reconstructs its effect. Increase `epochs`, or check these columns for outliers."
                    )
                sink = candidates[np.argmin(losses)]
                for node, (loss, details) in zip(candidates, results):
                    record = {"remaining": remaining_count, "candidate": names[node], "misfit": loss}
                    records.append({**record, "chosen": node == sink, **details})
            stage.advance_position(remaining_count, sum(range(remaining_count)))
            remaining_nodes.remove(sink)
            order.insert(0, sink)
    return order, records


def prune_parents(
    criterion: IndependenceCriterion,
    effect: int,
    predecessors: list[int],
    significance_level: float,
    constraints: Constraints,
) -> tuple[list[int], dict[int, CriterionResult]]:
    """Return the causes of `effect` after one pass over `predecessors` (Algorithm 2's inner loop), and each test."""
    allowed_causes = [node for node in predecessors if constraints.allowed[node, effect]]
    causes = allowed_causes
    test_results = {}
    for cause in allowed_causes:
        if not constraints.required[cause, effect]:
            other_causes = [node for node in causes if node != cause]
            test_results[cause] = criterion.compute_removal_p_value(effect, other_causes, cause, allowed_causes)
            if test_results[cause].value > significance_level:
                causes = other_causes
    return causes, test_results


def prune_parents_best_first(
    criterion: IndependenceCriterion,
    effect: int,
    predecessors: list[int],
    significance_level: float,
    constraints: Constraints,
) -> tuple[list[int], dict[int, CriterionResult]]:
    """Return the causes of `effect` after backward elimination by highest p-value, and the last test of each."""
    allowed_causes = [node for node in predecessors if constraints.allowed[node, effect]]
    causes = allowed_causes
    test_results = {}
    while optional_causes := [node for node in causes if not constraints.required[node, effect]]:
        for cause in optional_causes:
            other_causes = [node for node in causes if node != cause]
            test_results[cause] = criterion.compute_removal_p_value(effect, other_causes, cause, allowed_causes)
        weakest_cause = max(optional_causes, key=lambda cause: test_results[cause].value)
        if test_results[weakest_cause].value <= significance_level:
            break
        causes = [node for node in causes if node != weakest_cause]
    return causes, test_results


def run_order_prune_search(
    criterion: IndependenceCriterion,
    names: Sequence[Hashable],
    significance_level: float,
    constraints: Constraints,
    jobs: int,
    best_first: bool = False,
) -> Finding:
    """Return the pruned DAG of the identified order, with the p-value of each tested edge and the audit tables."""
    order, ordering_records = identify_order(criterion, names, constraints)
    prune_causes = prune_parents_best_first if best_first else prune_parents
    parent_sets: list[list[int]] = [[] for _ in names]
    p_values = np.full((len(names), len(names)), np.nan)
    pruning_records = []

    def prune_node(index: int) -> tuple[list[int], dict[int, CriterionResult]]:
        return prune_causes(criterion, order[index], order[:index], significance_level, constraints)

    indices = range(len(order) - 1, 0, -1)  # The longest tasks start first, for load balancing.
    with create_parallel_map(jobs) as parallel_map, track_progress("Pruning") as stage:
        for index, (causes, test_results) in zip(indices, parallel_map(prune_node, indices)):
            effect = order[index]
            parent_sets[effect] = causes
            for cause, (p_value, details) in test_results.items():
                p_values[cause, effect] = p_value
                record = {"cause": names[cause], "effect": names[effect], "p_value": p_value, "kept": cause in causes}
                pruning_records.append({**record, **details})
            stage.advance_position(index, sum(range(index)))
    audit = {
        "order": pd.DataFrame({"variable": [names[node] for node in order]}),
        "ordering": pd.DataFrame(ordering_records),
        "pruning": pd.DataFrame(pruning_records),
    }
    return Finding(build_adjacency_from_parents(parent_sets), {"p_value": p_values}, audit)
