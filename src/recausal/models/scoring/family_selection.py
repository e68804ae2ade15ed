"""The scores of `auto`: pilot fits select the families that compete for each node, so the search fits no others."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from recausal.data.dataset import Dataset
from recausal.graph.mixed_graph import build_adjacency_from_parents
from recausal.models.families.base import Family, get_log_marginal_likelihood, merge_local_fits
from recausal.models.families.branching.family import BranchingFamily, LeastSquaresSurrogate
from recausal.models.families.glm.row_likelihoods import NEGATIVE_BINOMIAL
from recausal.models.families.post_nonlinear.family import DiscreteGaussianSurrogate, GaussianSurrogate
from recausal.models.penalties import Penalties, compute_penalties
from recausal.models.scoring.branching_pilot import (
    PilotGraph,
    compute_branching_advantage,
    find_branching_sources,
    search_branching_graph,
    select_branching_nodes,
)
from recausal.models.scoring.family_context import FamilyContext
from recausal.models.scoring.family_registry import FAMILY_REGISTRY, FamilyEntry, Selection, create_glm_family
from recausal.models.scoring.measurement_error import compute_measurement_error_penalties
from recausal.models.scoring.model_score import (
    SCREENING_MARGIN,
    SURROGATE_SCREENING_MARGIN,
    LocalScore,
    ScoringModel,
    fit_family,
)
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet

MAX_PILOT_PARENT_COUNT = 3
MIN_PILOT_CHI_SQUARE = 40.0  # of the association between a node and a parent of its pilot fit
MAX_PILOT_SCORE_DEFICIT = 10.0  # nats. A family that loses a pilot fit by more does not compete.
MAX_EXPENSIVE_VALUE_COUNT = 1_000_000  # rows times nodes of an expensive family, since each node builds a new basis


class PilotResult(NamedTuple):
    """The outcome of one node's pilot fits."""

    families: list[Family]
    branching_advantage: float  # nats; -inf if the branching family does not apply


class CandidateFamilies(NamedTuple):
    """The families that compete for each node."""

    general_families: Sequence[Sequence[Family]]  # by node
    branching_families: dict[int, list[Family]]  # These replace the others while all of a node's parents are counts.

    def get_families(self, node: int, parents: ParentSet) -> Sequence[Family]:
        """Return the families of `node` given `parents`."""
        families = self.branching_families.get(node)
        return families if families and families[0].supports(parents) else self.general_families[node]


def _create_families(context: FamilyContext, node: int, selection: Selection) -> list[Family]:
    """Return the registered families of one selection rule that apply to `node`."""
    column = context.dataset.columns[node]
    entries = (entry for entry in FAMILY_REGISTRY.values() if entry.selection is selection and entry.applies_to(column))
    return [family for entry in entries if (family := entry.create_family(context, node))]


def _select_pilot_parents(context: FamilyContext, node: int) -> ParentSet:
    candidates = context.rank_associated_columns(node)[:MAX_PILOT_PARENT_COUNT]
    return tuple(sorted(index for index in candidates if context.chi_squares[node, index] > MIN_PILOT_CHI_SQUARE))


def _run_pilot_fits(context: FamilyContext, pilot_graph: PilotGraph, node: int) -> PilotResult:
    """Compare the general families of `node`, given its parents in `pilot_graph` or its most associated columns."""
    general_families = _create_families(context, node, Selection.GENERAL)
    restricted_families = _create_families(context, node, Selection.RESTRICTED)
    if len(general_families) == 1:
        return PilotResult(general_families + restricted_families, -inf)
    branching_parents = pilot_graph.get(node)
    parents = branching_parents or _select_pilot_parents(context, node)
    fits = [fit_family(family, parents, context.penalties) for family in general_families]
    # The first family always stays: it can be right given the node's causes, however badly it fits given its effects.
    min_score = get_log_marginal_likelihood(fits[0]) - MAX_PILOT_SCORE_DEFICIT
    families = [family for family, fit in zip(general_families, fits) if get_log_marginal_likelihood(fit) >= min_score]
    advantage = -inf
    if branching_parents is not None:
        if not branching_parents:
            fits = [fit_family(family, (), context.penalties) for family in families]
        advantage = compute_branching_advantage(context, node, branching_parents, merge_local_fits(fits))
    return PilotResult(families + restricted_families, advantage)


def _has_best_pilot_score(context: FamilyContext, node: int, family: Family, competitors: Sequence[Family]) -> bool:
    """Return whether `family` scores above all `competitors`, given the most associated columns of `node`."""
    parents = _select_pilot_parents(context, node) or (context.rank_associated_columns(node)[0],)

    def compute_score(candidate: Family) -> float:
        if not candidate.supports(parents):
            return -inf
        return get_log_marginal_likelihood(fit_family(candidate, parents, context.penalties))

    return compute_score(family) > max(map(compute_score, competitors))


def _add_expensive_family(
    context: FamilyContext,
    entry: FamilyEntry,
    families_by_node: Sequence[list[Family]],
    excluded_nodes: set[int],
    parallel_map: ParallelMap,
) -> list[list[Family]]:
    """Return `families_by_node` with the family of `entry` added to each node at which it wins a pilot fit."""
    columns = context.dataset.columns
    nodes = {node for node, column in enumerate(columns) if node not in excluded_nodes and entry.applies_to(column)}
    if not nodes or len(nodes) * context.dataset.row_count > MAX_EXPENSIVE_VALUE_COUNT:
        return list(families_by_node)

    def extend_families(node: int) -> list[Family]:
        families = families_by_node[node]
        family = entry.create_family(context, node) if node in nodes else None
        return [*families, family] if family and _has_best_pilot_score(context, node, family, families) else families

    return list(parallel_map(extend_families, range(len(columns))))


def select_families(context: FamilyContext, pilot_graph: PilotGraph, parallel_map: ParallelMap) -> CandidateFamilies:
    """Return the families that compete for each node."""
    nodes = range(context.dataset.column_count)
    pilot_results = list(parallel_map(lambda node: _run_pilot_fits(context, pilot_graph, node), nodes))
    advantages = [result.branching_advantage for result in pilot_results]
    branching_nodes = select_branching_nodes(context, pilot_graph, advantages)
    sources = find_branching_sources(pilot_graph, branching_nodes)
    families_by_node = [result.families for result in pilot_results]
    for entry in FAMILY_REGISTRY.values():
        if entry.selection is Selection.EXPENSIVE:
            families_by_node = _add_expensive_family(
                context, entry, families_by_node, branching_nodes | sources, parallel_map
            )
    branching_families = {node: [context.create_branching_family(BranchingFamily, node)] for node in branching_nodes}
    for source in sources:
        if advantages[source] > -MAX_PILOT_SCORE_DEFICIT:  # A source may still be the response of a regression.
            regression = create_glm_family(context, source, NEGATIVE_BINOMIAL)
            branching_families[source] = [context.create_branching_family(BranchingFamily, source), regression]
    return CandidateFamilies(families_by_node, branching_families)


def _select_surrogates(context: FamilyContext, candidates: CandidateFamilies) -> CandidateFamilies:
    """Return one surrogate family for each list of families in `candidates`."""
    model = context.post_nonlinear_model
    general_surrogates = [
        [DiscreteGaussianSurrogate(model, node) if column.is_discrete else GaussianSurrogate(model, node)]
        for node, column in enumerate(context.dataset.columns)
    ]
    branching_surrogates = {
        node: [context.create_branching_family(LeastSquaresSurrogate, node)] for node in candidates.branching_families
    }
    return CandidateFamilies(general_surrogates, branching_surrogates)


def build_mixed_scores(dataset: Dataset, penalties: Penalties, parallel_map: ParallelMap = map) -> ScoringModel:
    """Return the scores in which each node of a complete dataset takes its best family."""
    context = FamilyContext(dataset, penalties, parallel_map)
    pilot_graph = search_branching_graph(context, parallel_map)
    candidates = select_families(context, pilot_graph, parallel_map)
    surrogates = _select_surrogates(context, candidates)
    edge_penalties = compute_measurement_error_penalties(dataset, context.squared_correlations, penalties)
    initial_graph = None
    if candidates.branching_families and len(pilot_graph) == dataset.column_count:
        initial_graph = build_adjacency_from_parents(list(pilot_graph.values()))
    return ScoringModel(
        dataset,
        LocalScore(candidates.get_families, penalties, SCREENING_MARGIN, edge_penalties),
        LocalScore(surrogates.get_families, penalties, SURROGATE_SCREENING_MARGIN, edge_penalties),
        initial_graph,
    )


def build_subset_score(dataset: Dataset, column_indices: Sequence[int], row_mask: np.ndarray) -> LocalScore:
    """Return the score of some columns, all of which vary within `row_mask`. Node i is `column_indices[i]`."""
    subset = dataset.extract_subset(column_indices, row_mask)
    return build_mixed_scores(subset, compute_penalties(subset.row_count, dataset.column_count)).score
