"""The conditional distributions of fitted generalised linear models, at any values of the parents."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from recausal.data.column import Column
from recausal.models.design.predictor import FittedPredictor
from recausal.models.families.discrete_distribution import DiscreteDistribution
from recausal.models.families.fitted_node import FittedNode, select_summary_values
from recausal.models.families.glm.fit import GlmFit
from recausal.models.families.glm.row_likelihoods import MAX_LOG_MEAN, MULTINOMIAL, PROBIT


class GlmDistribution(FittedNode):
    """A fitted GLM. `family_parameters` holds the cutpoints of a cumulative link, or the log dispersion."""

    def __init__(self, column: Column, predictor: FittedPredictor, fit: GlmFit) -> None:
        parent_columns = [covariate.column for covariate in predictor.covariates]
        super().__init__(column, parent_columns, fit.local_fit.log_marginal_likelihood, fit.local_fit.converged)
        stride = predictor.output_shape[0] if predictor.output_shape else 1
        self.predictor = predictor
        self.intercept = fit.theta[:stride]
        self.family_parameters = fit.theta[len(fit.design.first_basis_indices) * stride :]

    def describe_parameters(self) -> list[dict]:
        """Return one audit record per term, with the term's standard deviation over the rows."""
        parent_values = [select_summary_values(column) for column in self.parent_columns]
        term_stds = self.predictor.compute_term_stds(parent_values)
        return [
            {"parameter": f"standard deviation of the {name}", "estimate": std, "is_term_std": True}
            for name, std in term_stds.items()
        ]


class CategoricalGlmDistribution(GlmDistribution, DiscreteDistribution):
    """A cumulative-link or multinomial model of the classes to which `class_indices` maps the levels.

    The probability of a class is divided among its levels in proportion to their frequencies.
    """

    def __init__(self, column: Column, predictor: FittedPredictor, fit: GlmFit, class_indices: np.ndarray) -> None:
        super().__init__(column, predictor, fit)
        class_counts = np.bincount(class_indices, column.level_counts)
        self.class_indices = class_indices
        self.within_class_proportions = column.level_counts / class_counts[class_indices]
        self.is_multinomial = fit.family_id == MULTINOMIAL
        self.inverse_link = special.ndtr if fit.family_id == PROBIT else special.expit
        if self.is_multinomial:
            self.family = "multinomial"
        else:
            link_name = "probit" if fit.family_id == PROBIT else "logit"
            self.family = link_name if len(column.levels) == 2 else f"cumulative {link_name}"

    def compute_class_probabilities(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return the probabilities of the classes, with shape (`row_count`, classes)."""
        linear_predictor = self.intercept + self.predictor(parent_values, row_count)
        if self.is_multinomial:
            return special.softmax(linear_predictor, axis=1)
        cumulative_probabilities = self.inverse_link(self.family_parameters - linear_predictor[:, None])
        return np.diff(cumulative_probabilities, prepend=0, append=1)

    def compute_probabilities(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return the probabilities of the levels, with shape (`row_count`, levels)."""
        class_probabilities = self.compute_class_probabilities(parent_values, row_count)
        return class_probabilities[:, self.class_indices] * self.within_class_proportions


class NegativeBinomialDistribution(GlmDistribution):
    """Counts with variance mean + a mean^2. As the dispersion a tends to 0, this is Poisson regression."""

    family = "negative binomial"

    @property
    def _inverse_dispersion(self) -> float:
        return np.exp(-self.family_parameters[0])

    def compute_means(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return the conditional mean of each row."""
        log_means = self.intercept + self.predictor(parent_values, row_count)
        return np.exp(np.minimum(log_means, MAX_LOG_MEAN))

    def compute_log_likelihoods(self, values: np.ndarray, parent_values: Sequence[np.ndarray]) -> np.ndarray:
        """Return the log probability of each count in `values`."""
        size = self._inverse_dispersion
        means = self.compute_means(parent_values, len(values))
        log_coefficients = -special.betaln(size, values + 1) - np.log(size + values)
        return log_coefficients - size * np.log1p(means / size) + special.xlogy(values, means / (size + means))

    def compute_cdf_interval(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return P(Y < y) and P(Y <= y) for each count y in `values`."""
        size = self._inverse_dispersion
        means = self.compute_means(parent_values, len(values))
        cdf = special.betainc(size, values + 1, size / (size + means))
        return cdf - np.exp(self.compute_log_likelihoods(values, parent_values)), cdf

    def draw_values(self, parent_values: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw one count per row from the gamma-Poisson mixture."""
        size = self._inverse_dispersion
        rates = self.compute_means(parent_values, row_count) * rng.gamma(size, 1 / size, row_count)
        return rng.poisson(rates).astype(float)

    def describe_parameters(self) -> list[dict]:
        """Return the audit records of the terms and of the dispersion."""
        return [
            *super().describe_parameters(),
            {"parameter": "a, in variance = mean + a mean²", "estimate": np.exp(self.family_parameters[0])},
        ]
