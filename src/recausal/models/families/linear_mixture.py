"""A mixture of two linear regressions, as when unrecorded groups have different slopes.

The post-nonlinear model has one noise distribution for all rows, so it can fit such data better in reverse.
"""

from collections.abc import Sequence
from functools import cache
from math import inf
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from recausal.data.column import Column
from recausal.models.design.local_fit import EMPTY_INTERACTION_GAINS, LocalFit
from recausal.models.families.base import NO_TOGGLE_GAINS, REJECTED_FIT, Family
from recausal.models.families.fitted_node import FittedNode
from recausal.models.penalties import Penalties
from recausal.search.local_score import ParentSet

MAX_PARENT_COUNT = 3
MAX_PRETEST_ROW_COUNT = 2000
MIN_HETEROSCEDASTICITY_Z_SCORE = 5.0
MAX_VARIANCE_DECREASE_Z_SCORE = 3.0
MAX_NONLINEARITY_Z_SCORE = 4.5
MAX_EM_ITERATION_COUNT = 100
EM_TOLERANCE = 0.02  # nats
# Without these bounds, a component could collapse onto a few rows.
MIN_MIXTURE_WEIGHT = 0.05
MIN_NOISE_STD = 0.01  # in standard deviations of the node
SHARED_PARAMETER_COUNT = 5  # two intercepts, two noise scales and a weight


class LinearMixture(NamedTuple):
    """Two regressions of standardised values. A `design` has shape (1 + parent_count, row_count), intercept first."""

    mixture_weights: np.ndarray  # shape (2, 1)
    coefficients: np.ndarray  # shape (2, 1 + parent_count)
    noise_stds: np.ndarray  # shape (2, 1)

    def compute_standardised_residuals(self, values: np.ndarray, design: np.ndarray) -> np.ndarray:
        """Return each component's residuals over its noise scale, with shape (2, row_count)."""
        return (values - self.coefficients @ design) / self.noise_stds

    def compute_log_joint_densities(self, values: np.ndarray, design: np.ndarray) -> np.ndarray:
        """Return log p(component, value), with shape (2, row_count)."""
        log_normalisers = np.log(self.mixture_weights / self.noise_stds / np.sqrt(2 * np.pi))
        return log_normalisers - self.compute_standardised_residuals(values, design) ** 2 / 2


class ColumnStandardiser(NamedTuple):
    """Maps a column to mean 0 and variance 1. It divides by `max_magnitude` first, so that no square overflows."""

    max_magnitude: float
    mean: float
    std: float

    @classmethod
    def from_column(cls, column: Column) -> Self:
        max_magnitude = np.abs(column.levels).max()
        scaled_values = column.values / max_magnitude
        return cls(max_magnitude, np.mean(scaled_values), np.std(scaled_values))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values / self.max_magnitude - self.mean) / self.std


def _compute_mean_z_scores(terms: np.ndarray) -> np.ndarray:
    """Return the z-score of the mean of each row of `terms`."""
    return terms.sum(axis=1) / np.sqrt(np.sum(terms**2, axis=1) + 1e-12)


def _find_heteroscedastic_residuals(values: np.ndarray, design: np.ndarray) -> np.ndarray | None:
    """Return the least-squares residuals if the mean is linear and the variance grows as a mixture's does, or None."""
    inverse_gram = np.linalg.pinv(design @ design.T)
    parent_values = design[1:]
    residuals = values - inverse_gram @ (design @ values) @ design
    magnitudes = np.abs(residuals)
    magnitudes -= magnitudes.mean()
    distances = np.abs(parent_values)
    symmetric_z_scores = _compute_mean_z_scores((distances - distances.mean(axis=1, keepdims=True)) * magnitudes)
    linear_z_scores = _compute_mean_z_scores((parent_values - parent_values.mean(axis=1, keepdims=True)) * magnitudes)
    if symmetric_z_scores.min() < -MAX_VARIANCE_DECREASE_Z_SCORE:
        return None
    if max(symmetric_z_scores.max(), np.abs(linear_z_scores).max()) < MIN_HETEROSCEDASTICITY_Z_SCORE:
        return None
    powers = np.vstack([parent_values**2, parent_values**2 * parent_values])
    orthogonal_powers = powers - powers @ design.T @ inverse_gram @ design
    is_nonlinear = np.abs(_compute_mean_z_scores(orthogonal_powers * residuals)).max() > MAX_NONLINEARITY_Z_SCORE
    return None if is_nonlinear else residuals


def _run_expectation_maximisation(
    responsibilities: np.ndarray, values: np.ndarray, design: np.ndarray, min_std: float
) -> tuple[float, LinearMixture]:
    """Return the log-likelihood and the mixture, from initial `responsibilities` of shape (2, row_count)."""
    log_likelihood = -inf
    for _ in range(MAX_EM_ITERATION_COUNT):
        weighted_design = responsibilities[:, None] * design
        component_sizes = responsibilities.sum(axis=1, keepdims=True) + 1e-9
        gram_matrices = weighted_design @ design.T + 1e-6 * np.eye(len(design))
        coefficients = np.linalg.solve(gram_matrices, (weighted_design @ values)[..., None])[..., 0]
        squared_errors = np.sum(responsibilities * (values - coefficients @ design) ** 2, axis=1, keepdims=True)
        noise_stds = np.maximum(np.sqrt(squared_errors / component_sizes), min_std)
        mixture = LinearMixture(component_sizes / len(values), coefficients, noise_stds)
        log_joint_densities = mixture.compute_log_joint_densities(values, design)
        log_densities = np.logaddexp(*log_joint_densities)
        responsibilities = np.exp(log_joint_densities - log_densities)
        previous_log_likelihood = log_likelihood
        log_likelihood = log_densities.sum()
        if log_likelihood < previous_log_likelihood + EM_TOLERANCE:
            break
    return log_likelihood if mixture.mixture_weights.min() >= MIN_MIXTURE_WEIGHT else -inf, mixture


def fit_linear_mixture(values: np.ndarray, design: np.ndarray, min_std: float) -> tuple[float, LinearMixture] | None:
    """Return the best log-likelihood and its mixture, or None if the residuals show no sign of a mixture.

    EM starts from parallel regressions, and from regressions that cross at the mean of each parent.
    """
    pretest_values = values[:MAX_PRETEST_ROW_COUNT]
    pretest_design = design[:, :MAX_PRETEST_ROW_COUNT]
    residuals = _find_heteroscedastic_residuals(pretest_values, pretest_design)
    if residuals is None:
        return None
    initial_masks = (residuals * regressor > 0 for regressor in pretest_design)
    fits = (
        _run_expectation_maximisation(np.array([mask, ~mask], float), pretest_values, pretest_design, min_std)
        for mask in initial_masks
    )
    log_likelihood, mixture = max(fits, key=lambda fit: fit[0])
    if len(values) <= MAX_PRETEST_ROW_COUNT:
        return log_likelihood, mixture
    responsibilities = special.softmax(mixture.compute_log_joint_densities(values, design), axis=0)
    return _run_expectation_maximisation(responsibilities, values, design, min_std)


class LinearMixtureDistribution(FittedNode):
    """A fitted mixture of two linear regressions, in the columns' original units."""

    family = "two lines"

    def __init__(self, column: Column, parent_columns: Sequence[Column], mixture: LinearMixture) -> None:
        super().__init__(column, parent_columns, np.nan, True)
        self.mixture = mixture
        self.standardiser = ColumnStandardiser.from_column(column)
        self.parent_standardisers = list(map(ColumnStandardiser.from_column, parent_columns))
        self.response_mean = self.standardiser.max_magnitude * self.standardiser.mean
        self.response_std = self.standardiser.max_magnitude * self.standardiser.std

    def _build_design_matrix(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        regressors = (standardise(values) for standardise, values in zip(self.parent_standardisers, parent_values))
        return np.array([np.ones(row_count), *regressors])

    def compute_log_likelihoods(self, values: np.ndarray, parent_values: Sequence[np.ndarray]) -> np.ndarray:
        design = self._build_design_matrix(parent_values, len(values))
        log_joint_densities = self.mixture.compute_log_joint_densities(self.standardiser(values), design)
        return np.logaddexp(*log_joint_densities) - np.log(self.response_std)

    def compute_cdf_interval(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        design = self._build_design_matrix(parent_values, len(values))
        residuals = self.mixture.compute_standardised_residuals(self.standardiser(values), design)
        cdf = np.sum(self.mixture.mixture_weights * special.ndtr(residuals), axis=0)
        return cdf, cdf

    def draw_values(self, parent_values: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        component_means = self.mixture.coefficients @ self._build_design_matrix(parent_values, row_count)
        component_draws = component_means + self.mixture.noise_stds * rng.normal(size=row_count)
        first_component_mask = rng.random(row_count) < self.mixture.mixture_weights[0]
        return self.response_mean + self.response_std * np.where(first_component_mask, *component_draws)

    def compute_means(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        coefficients = self.mixture.mixture_weights[:, 0] @ self.mixture.coefficients
        standardised_means = coefficients @ self._build_design_matrix(parent_values, row_count)
        return self.response_mean + self.response_std * standardised_means

    def describe_parameters(self) -> list[dict]:
        estimates = {"mixture weight of component 1": self.mixture.mixture_weights[0, 0]}
        for component, coefficients in enumerate(self.mixture.coefficients, 1):
            for name, standardiser, slope in zip(self.parents, self.parent_standardisers, coefficients[1:]):
                parent_std = standardiser.max_magnitude * standardiser.std
                estimates[f"slope of component {component} in {name}"] = slope * self.response_std / parent_std
        return [{"parameter": name, "estimate": estimate} for name, estimate in estimates.items()]


class LinearMixtureFamily(Family):
    """The mixture model of `node`. With `is_ordinal`, the other families score its values by probability."""

    def __init__(self, columns: Sequence[Column], penalties: Penalties, node: int, is_ordinal: bool) -> None:
        self.columns = columns
        self.parameter_penalty = penalties.per_parameter
        self.node = node
        self.is_ordinal = is_ordinal
        self.get_standardiser = cache(lambda column_index: ColumnStandardiser.from_column(columns[column_index]))

    def supports(self, parents: ParentSet) -> bool:
        if not 0 < len(parents) <= MAX_PARENT_COUNT:
            return False
        return all(self.columns[parent].kind != "category" for parent in parents)

    def _fit_mixture(self, parents: ParentSet) -> tuple[float, LinearMixture | None]:
        """Return the BIC approximation of the log marginal likelihood, and the mixture if there is one."""
        values, *regressors = (
            self.get_standardiser(index)(self.columns[index].values) for index in (self.node, *parents)
        )
        standardiser = self.get_standardiser(self.node)
        resolution = np.diff(self.columns[self.node].levels).min() / standardiser.max_magnitude / standardiser.std
        design = np.array([np.ones(len(values)), *regressors])
        fit = fit_linear_mixture(values, design, max(MIN_NOISE_STD, resolution / 2))
        if fit is None:
            return -inf, None
        log_likelihood, mixture = fit
        # A tied value's probability is its density times the resolution, since no noise scale is below half of that.
        jacobian = resolution if self.is_ordinal else 1 / standardiser.max_magnitude / standardiser.std
        parameter_count = SHARED_PARAMETER_COUNT + len(parents)  # The parent penalty covers one slope of each parent.
        return log_likelihood + len(values) * np.log(jacobian) - parameter_count * self.parameter_penalty, mixture

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        log_marginal_likelihood, _ = self._fit_mixture(parents)
        if log_marginal_likelihood <= incumbent:
            return REJECTED_FIT
        return LocalFit(log_marginal_likelihood, True, NO_TOGGLE_GAINS, EMPTY_INTERACTION_GAINS)

    def build_distribution(self, parents: ParentSet) -> LinearMixtureDistribution:
        _, mixture = self._fit_mixture(parents)
        assert mixture is not None
        parent_columns = [self.columns[parent] for parent in parents]
        return LinearMixtureDistribution(self.columns[self.node], parent_columns, mixture)
