"""The families that `auto` chooses from. A new family needs its own module and one entry in FAMILY_REGISTRY."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from recausal.data.column import MAX_DISCRETE_LEVEL_COUNT, Column
from recausal.models.families.base import Family
from recausal.models.families.branching.family import BranchingFamily, is_branching_candidate
from recausal.models.families.glm.family import GlmFamily
from recausal.models.families.glm.row_likelihoods import LOGIT, MULTINOMIAL, NEGATIVE_BINOMIAL
from recausal.models.families.hurdle import HurdleFamily, find_point_mass_level
from recausal.models.families.linear_mixture import LinearMixtureFamily
from recausal.models.families.post_nonlinear.family import PostNonlinearFamily
from recausal.models.families.probability_table import ProbabilityTableFamily
from recausal.models.scoring.family_context import FamilyContext

MIN_FREQUENT_LEVEL_FRACTION = 0.95  # A count with this fraction of its rows on a few levels is modelled as ordinal.
MAX_HURDLE_PARENT_COUNT = 12  # Only this many of the most associated columns enter a hurdle's conditional model.


class Selection(Enum):
    """When an applicable family competes for a node."""

    GENERAL = auto()  # It supports any parents. The first always competes, and another unless it loses a pilot fit.
    RESTRICTED = auto()  # It competes for the parent sets that it supports.
    EXPENSIVE = auto()  # It competes only if it wins a pilot fit, and if the dataset is small enough for that.


class FamilyEntry(NamedTuple):
    """How to use one family."""

    applies_to: Callable[[Column], bool]
    create_family: Callable[[FamilyContext, int], Family | None]  # for a node; None if the dataset rules it out
    selection: Selection


def _is_concentrated_count(column: Column) -> bool:
    frequent_row_count = np.sort(column.level_counts)[-MAX_DISCRETE_LEVEL_COUNT:].sum()
    return frequent_row_count >= MIN_FREQUENT_LEVEL_FRACTION * len(column.level_indices)


def _has_few_ordered_levels(column: Column) -> bool:
    if column.kind == "count":
        return _is_concentrated_count(column)
    return column.is_discrete and (column.kind != "category" or len(column.levels) == 2)


def _has_many_ordered_levels(column: Column) -> bool:
    return not _is_concentrated_count(column) if column.kind == "count" else not column.is_discrete


def _is_polytomous(column: Column) -> bool:
    return column.is_discrete and column.kind != "count" and len(column.levels) != 2


def create_glm_family(context: FamilyContext, node: int, family_id: int) -> Family:
    """Return the regression of `node` that `family_id` selects."""
    return GlmFamily(context.aggregated_table, context.covariates, context.penalties, node, family_id)


def _create_post_nonlinear_family(context: FamilyContext, node: int) -> Family:
    return PostNonlinearFamily(context.post_nonlinear_model, node)


def _create_linear_mixture_family(context: FamilyContext, node: int) -> Family:
    is_ordinal = context.post_nonlinear_model.table.response_variables[node].is_ordinal
    return LinearMixtureFamily(context.dataset.columns, context.penalties, node, is_ordinal)


def _create_branching_family(context: FamilyContext, node: int) -> Family | None:
    return context.create_branching_family(BranchingFamily, node) if context.branching_model else None


def _create_probability_table_family(context: FamilyContext, node: int) -> Family:
    return ProbabilityTableFamily(context.aggregated_table, context.dataset.columns, node)


def _create_hurdle_family(context: FamilyContext, node: int) -> Family:
    candidate_parents = context.rank_associated_columns(node)[:MAX_HURDLE_PARENT_COUNT]
    return HurdleFamily(
        context.dataset, context.aggregated_table, context.covariates, context.penalties, node, candidate_parents
    )


# Families are fitted in this order, and the earlier of two wins a tie.
FAMILY_REGISTRY = {
    "negative binomial": FamilyEntry(
        lambda column: column.kind == "count",
        partial(create_glm_family, family_id=NEGATIVE_BINOMIAL),
        Selection.GENERAL,
    ),
    "cumulative link": FamilyEntry(
        _has_few_ordered_levels, partial(create_glm_family, family_id=LOGIT), Selection.GENERAL
    ),
    "post-nonlinear": FamilyEntry(_has_many_ordered_levels, _create_post_nonlinear_family, Selection.GENERAL),
    "multinomial": FamilyEntry(_is_polytomous, partial(create_glm_family, family_id=MULTINOMIAL), Selection.GENERAL),
    "linear mixture": FamilyEntry(
        lambda column: column.kind == "measurement", _create_linear_mixture_family, Selection.RESTRICTED
    ),
    "branching": FamilyEntry(is_branching_candidate, _create_branching_family, Selection.RESTRICTED),
    "probability table": FamilyEntry(
        lambda column: column.is_discrete, _create_probability_table_family, Selection.RESTRICTED
    ),
    "hurdle": FamilyEntry(
        lambda column: find_point_mass_level(column) is not None, _create_hurdle_family, Selection.EXPENSIVE
    ),
}
