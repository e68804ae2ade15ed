"""The conditional distribution of a fitted branching node."""

from collections.abc import Sequence

import numpy as np

from recausal.data.column import Column
from recausal.models.families.branching.fit import BranchingFit
from recausal.models.families.branching.fourier import compute_count_probabilities
from recausal.models.families.branching.noise import NOISE_TYPE_NAMES, compute_noise_log_pmf
from recausal.models.families.fitted_node import FittedNode


class BranchingDistribution(FittedNode):
    """A count that is the sum of its parents, each thinned by its `alpha`, and of noise with mean `mu`."""

    family = "branching"

    def __init__(self, column: Column, parent_columns: Sequence[Column], fit: BranchingFit, evidence: float) -> None:
        super().__init__(column, parent_columns, evidence, fit.converged)
        self.fit = fit
        self.alpha = fit.theta[:-2]
        self.noise_name = NOISE_TYPE_NAMES[fit.noise_type]
        self.noise_support_size = 10 * int(column.levels[-1]) + 200  # Larger counts have negligible mass.
        self.mu = self._compute_noise_pmf(self.noise_support_size) @ np.arange(self.noise_support_size)

    def _compute_noise_log_pmf(self, support_size: int) -> np.ndarray:
        return compute_noise_log_pmf(self.fit.noise_type, *self.fit.theta[-2:], support_size)

    def _compute_noise_pmf(self, support_size: int) -> np.ndarray:
        return np.exp(self._compute_noise_log_pmf(support_size)[0])

    def _is_count_required(self, column: Column) -> bool:
        return True

    def _compute_pmf_and_cdf(self, values: np.ndarray, causes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return P(Y = value) and P(Y <= value) for each of `values`, given `causes`."""
        counts = np.column_stack([values, *causes]).astype(np.int32)
        noise_pmf = self._compute_noise_pmf(int(counts[:, 0].max()) + 1)
        # The convolution is linear in each row of the table, so the noise's CDF in a derivative's row gives the CDF.
        noise_table = np.array([noise_pmf, noise_pmf.cumsum()])
        pmf, derivatives = compute_count_probabilities(counts, self.alpha, noise_table)
        return pmf, np.clip(derivatives[:, -1], 0, 1)

    def compute_log_likelihoods(self, values: np.ndarray, causes: Sequence[np.ndarray]) -> np.ndarray:
        pmf, _ = self._compute_pmf_and_cdf(values, causes)
        return np.log(pmf)

    def compute_cdf_interval(self, values: np.ndarray, causes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        pmf, cdf = self._compute_pmf_and_cdf(values, causes)
        return cdf - pmf, cdf

    def draw_values(self, causes: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        noise_pmf = self._compute_noise_pmf(self.noise_support_size)
        noise = rng.choice(self.noise_support_size, row_count, p=noise_pmf / noise_pmf.sum())
        return noise + sum(rng.binomial(counts.astype(int), alpha) for counts, alpha in zip(causes, self.alpha))

    def compute_means(self, causes: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        return self.mu + self.alpha @ np.reshape(causes, (len(causes), row_count))

    def describe_parameters(self) -> list[dict]:
        """Return audit records for each alpha, for mu, and for the noise's dispersion index."""
        support = np.arange(self.noise_support_size)
        log_pmf, *log_pmf_derivatives = self._compute_noise_log_pmf(self.noise_support_size)
        noise_pmf = np.exp(log_pmf)
        mu_gradient = np.append(np.zeros(len(self.alpha)), log_pmf_derivatives @ (noise_pmf * support))
        mu_standard_error = np.linalg.norm(self.fit.inverse_cholesky @ mu_gradient)  # delta method
        dispersion_index = noise_pmf @ (support - self.mu) ** 2 / self.mu
        alpha_records = [
            {"parameter": "alpha", "cause": cause, "estimate": alpha, "standard_error": standard_error}
            for cause, alpha, standard_error in zip(self.parents, self.alpha, np.sqrt(self.fit.variances))
        ]
        return [
            *alpha_records,
            {"parameter": "mu", "cause": None, "estimate": self.mu, "standard_error": mu_standard_error},
            {"parameter": f"variance / mean of the {self.noise_name} noise", "estimate": dispersion_index},
        ]
