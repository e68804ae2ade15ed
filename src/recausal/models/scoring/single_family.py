"""The scores of the methods that use one family for every node."""

from collections.abc import Sequence

from recausal.data.dataset import Dataset
from recausal.models.families.base import Family
from recausal.models.families.branching.family import BranchingCountModel, BranchingFamily, LeastSquaresSurrogate
from recausal.models.families.post_nonlinear.family import GaussianSurrogate, PostNonlinearFamily, PostNonlinearModel
from recausal.models.penalties import Penalties, compute_branching_penalties, compute_penalties
from recausal.models.scoring.model_score import (
    BRANCHING_SCREENING_MARGIN,
    SCREENING_MARGIN,
    SURROGATE_SCREENING_MARGIN,
    LocalScore,
    ScoringModel,
)
from recausal.runtime.thread_pool import ParallelMap


def _build_score(family_by_node: Sequence[Family], penalties: Penalties, screening_margin: float) -> LocalScore:
    families_by_node = [(family,) for family in family_by_node]
    return LocalScore(lambda node, _: families_by_node[node], penalties, screening_margin)


def build_post_nonlinear_scores(dataset: Dataset, parallel_map: ParallelMap = map) -> ScoringModel:
    """Return the scores of the paper's post-nonlinear model, for a dataset of continuous columns."""
    penalties = compute_penalties(dataset.row_count, dataset.column_count)
    model = PostNonlinearModel(dataset, penalties, parallel_map)
    nodes = range(dataset.column_count)
    families = [PostNonlinearFamily(model, node, include_marginal_penalty=False) for node in nodes]
    surrogates = [GaussianSurrogate(model, node) for node in nodes]
    return ScoringModel(
        dataset,
        _build_score(families, penalties, SCREENING_MARGIN),
        _build_score(surrogates, penalties, SURROGATE_SCREENING_MARGIN),
    )


def build_branching_scores(dataset: Dataset, model: BranchingCountModel | None = None) -> ScoringModel:
    """Return the scores of the branching model, for a dataset of counts. Pass `model` to reuse its cache."""
    penalties = compute_branching_penalties(dataset.row_count, dataset.column_count)
    model = model or BranchingCountModel(dataset, penalties)
    nodes = range(dataset.column_count)
    return ScoringModel(
        dataset,
        _build_score([BranchingFamily(model, node) for node in nodes], penalties, BRANCHING_SCREENING_MARGIN),
        _build_score([LeastSquaresSurrogate(model, node) for node in nodes], penalties, SURROGATE_SCREENING_MARGIN),
    )
