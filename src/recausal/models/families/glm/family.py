"""Generalised additive models as families: their initial parameters, and the constants of their likelihoods."""

from collections.abc import Sequence
from math import inf

import numpy as np
from scipy import special

from recausal.data.column import MAX_DISCRETE_LEVEL_COUNT, Column
from recausal.models.design.aggregated_table import AggregatedTable
from recausal.models.design.level_basis import Covariate
from recausal.models.design.local_fit import LocalFit
from recausal.models.design.predictor import FittedPredictor
from recausal.models.families.base import Family, offset_log_marginal_likelihood
from recausal.models.families.fitted_node import FittedNode
from recausal.models.families.glm.distribution import CategoricalGlmDistribution, NegativeBinomialDistribution
from recausal.models.families.glm.fit import GlmFit, fit_glm
from recausal.models.families.glm.likelihood import GlmResponse
from recausal.models.families.glm.row_likelihoods import MULTINOMIAL, NEGATIVE_BINOMIAL
from recausal.models.penalties import Penalties, compute_frequency_penalty
from recausal.search.local_score import ParentSet


def assign_level_classes(column: Column) -> np.ndarray:
    """Return the class index of each level, with at most MAX_DISCRETE_LEVEL_COUNT classes.

    Levels outside the window of consecutive levels that has the most rows join the nearer end of that window.
    """
    level_counts = column.level_counts
    level_indices = np.arange(len(level_counts))
    if len(level_counts) <= MAX_DISCRETE_LEVEL_COUNT:
        return level_indices
    window_start = np.convolve(level_counts, np.ones(MAX_DISCRETE_LEVEL_COUNT), "valid").argmax()
    return np.clip(level_indices - window_start, 0, MAX_DISCRETE_LEVEL_COUNT - 1)


class GlmFamily(Family):
    """A negative binomial, cumulative-link or multinomial regression of `node`, as `family_id` selects.

    `level_classes` gives the class of each level, and overrides `assign_level_classes`.
    """

    def __init__(
        self,
        table: AggregatedTable,
        covariates: Sequence[Covariate],
        penalties: Penalties,
        node: int,
        family_id: int,
        level_classes: np.ndarray | None = None,
    ) -> None:
        self.table = table
        self.covariates = covariates
        self.penalties = penalties
        self.node = node
        self.column = covariates[node].column
        if family_id == NEGATIVE_BINOMIAL:
            self._initialise_negative_binomial()
        else:
            self._initialise_classes(
                family_id, assign_level_classes(self.column) if level_classes is None else level_classes
            )

    def _initialise_negative_binomial(self) -> None:
        """Set the response, the moment estimates of the log mean and log dispersion, and the likelihood's constant."""
        levels = self.column.levels
        level_counts = self.column.level_counts
        mean = np.average(levels, weights=level_counts)
        excess_variance = np.average((levels - mean) ** 2, weights=level_counts) - mean
        self.response = GlmResponse(NEGATIVE_BINOMIAL, 0, levels.astype(np.int64))
        self.marginal_parameters = np.log([mean, max(excess_variance, np.finfo(float).tiny) / mean**2])
        self.log_likelihood_offset = -level_counts @ special.gammaln(levels + 1) - self.penalties.per_parameter

    def _initialise_classes(self, family_id: int, level_classes: np.ndarray) -> None:
        """Set the response, the intercepts that give the class frequencies, and the likelihood's constant."""
        level_counts = self.column.level_counts
        class_counts = np.bincount(level_classes, level_counts)
        self.response = GlmResponse(family_id, len(class_counts), level_classes)
        if family_id == MULTINOMIAL:
            self.marginal_parameters = np.log(class_counts / class_counts[0])
        else:
            self.marginal_parameters = np.append(0.0, special.logit(class_counts.cumsum()[:-1] / class_counts.sum()))
        within_class_log_likelihood = level_counts @ np.log(level_counts / class_counts[level_classes])
        self.log_likelihood_offset = within_class_log_likelihood - compute_frequency_penalty(self.column)

    def fit_coefficients(self, parents: ParentSet) -> GlmFit:
        """Return the penalised maximum-likelihood fit given `parents`."""
        parent_indices = np.array(parents, np.int64)
        return fit_glm(self.table, self.node, parent_indices, self.response, self.marginal_parameters, self.penalties)

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        return offset_log_marginal_likelihood(self.fit_coefficients(parents).local_fit, self.log_likelihood_offset)

    def build_distribution(self, parents: ParentSet) -> FittedNode:
        fit = self.fit_coefficients(parents)
        basis_index_pairs = np.column_stack([fit.design.first_basis_indices, fit.design.second_basis_indices])
        term_count = len(basis_index_pairs)
        coefficients = fit.theta.reshape(term_count, -1) if fit.family_id == MULTINOMIAL else fit.theta[:term_count]
        predictor = FittedPredictor(  # The first term is the intercept.
            self.table.basis_cache, self.covariates, parents, basis_index_pairs[1:], coefficients[1:]
        )
        if fit.family_id == NEGATIVE_BINOMIAL:
            return NegativeBinomialDistribution(self.column, predictor, fit)
        return CategoricalGlmDistribution(self.column, predictor, fit, self.response.level_outcomes)
