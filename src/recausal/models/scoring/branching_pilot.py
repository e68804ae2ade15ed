"""A preliminary search over the count columns alone, which shows whether they follow the branching model."""

from collections.abc import Mapping, Sequence

import numpy as np

from recausal.graph.knowledge import Constraints
from recausal.models.design.local_fit import LocalFit
from recausal.models.families.branching.family import BranchingFamily
from recausal.models.families.glm.row_likelihoods import NEGATIVE_BINOMIAL
from recausal.models.scoring.family_context import FamilyContext
from recausal.models.scoring.family_registry import create_glm_family
from recausal.models.scoring.model_score import fit_family, search_graph
from recausal.models.scoring.single_family import build_branching_scores
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet, get_parent_sets
from recausal.search.order_search import SearchSettings

# Score differences between the branching family and the best other family, in nats.
MIN_SCORE_DIFFERENCE = 5.0
MIN_STRICT_SCORE_DIFFERENCE = 40.0  # more than having fewer parameters can explain
MAX_SCORE_DEFICIT = 10.0
MIN_BRANCHING_NODE_FRACTION = 0.7
PILOT_SEARCH_SETTINGS = SearchSettings(margin=0.0, max_parent_count=12, seed=0)

type PilotGraph = Mapping[int, ParentSet]  # the parents of each count column, with the dataset's indices


def search_branching_graph(context: FamilyContext, parallel_map: ParallelMap) -> PilotGraph:
    """Return the best graph of the count columns under the branching model. It is empty if there is no such model."""
    if context.branching_model is None:
        return {}
    column_indices = context.count_column_indices
    model = build_branching_scores(context.dataset.select_columns(column_indices), context.branching_model)
    constraints = Constraints.create_unconstrained(len(column_indices))
    result = search_graph(model, constraints, PILOT_SEARCH_SETTINGS, parallel_map)
    return {
        node: tuple(column_indices[parent] for parent in parents)
        for node, parents in zip(column_indices, get_parent_sets(result.dag))
    }


def _fit_branching_family(context: FamilyContext, node: int, parents: ParentSet) -> LocalFit:
    return fit_family(context.create_branching_family(BranchingFamily, node), parents, context.penalties)


def compute_branching_advantage(context: FamilyContext, node: int, parents: ParentSet, other_fit: LocalFit) -> float:
    """Return the branching family's score minus that of `other_fit`, which may also add one non-count parent."""
    branching_fit = _fit_branching_family(context, node, parents)
    unsupported_mask = ~np.isfinite(branching_fit.toggle_gains)
    addition_gain = np.max(other_fit.toggle_gains[unsupported_mask] - context.penalties.per_parent, initial=0)
    return branching_fit.log_marginal_likelihood - other_fit.log_marginal_likelihood - addition_gain


def _is_reverse_glm_preferred(context: FamilyContext, graph: PilotGraph, node: int) -> bool:
    """Return whether the only parent of `node` is a source that a regression on `node` explains better.

    Regressions in the reverse direction can resemble branching at every node. The difference shows at the sources.
    """
    parent, *other_parents = graph[node]
    if other_parents or graph[parent]:
        return False
    forward_fits = _fit_branching_family(context, parent, ()), _fit_branching_family(context, node, (parent,))
    regression_fit = create_glm_family(context, parent, NEGATIVE_BINOMIAL).fit((node,))
    reverse_fits = _fit_branching_family(context, node, ()), regression_fit
    forward_score = sum(fit.log_marginal_likelihood for fit in forward_fits)
    return sum(fit.log_marginal_likelihood for fit in reverse_fits) > forward_score


def select_branching_nodes(context: FamilyContext, graph: PilotGraph, advantages: Sequence[float]) -> set[int]:
    """Return the nodes with parents that clearly follow the branching model, given its score advantage at each node.

    One node can be a false positive, so the set is empty unless MIN_BRANCHING_NODE_FRACTION of them exceed the
    threshold. That threshold is stricter if any node's deficit exceeds MAX_SCORE_DEFICIT.
    """
    children = [node for node, parents in graph.items() if parents]
    has_failure = any(advantages[node] < -MAX_SCORE_DEFICIT for node in children)
    min_advantage = MIN_STRICT_SCORE_DIFFERENCE if has_failure else MIN_SCORE_DIFFERENCE
    branching_nodes = {node for node in children if advantages[node] > min_advantage}
    if len(branching_nodes) < MIN_BRANCHING_NODE_FRACTION * len(children):
        return set()
    if any(_is_reverse_glm_preferred(context, graph, node) for node in branching_nodes):
        return set()
    return branching_nodes


def find_branching_sources(graph: PilotGraph, branching_nodes: set[int]) -> set[int]:
    """Return the nodes without parents that have no child outside `branching_nodes`, or none if that is empty."""
    if not branching_nodes:
        return set()
    other_parents = {parent for node, parents in graph.items() if node not in branching_nodes for parent in parents}
    return {node for node, parents in graph.items() if not parents and node not in other_parents}
