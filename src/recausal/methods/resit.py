"""RESIT: regression with subsequent independence test (Peters et al. 2014, Algorithm 1)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recausal.data.table import Needs
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Capabilities, Estimator
from recausal.runtime.thread_pool import ParallelMap, create_parallel_map
from recausal.search.order_prune import CriterionResult, run_order_prune_search
from recausal.stats.additive_model import AdditiveModel
from recausal.stats.gaussian_process import GaussianProcess
from recausal.stats.hsic import HsicResult, run_multivariate_hsic_test, scale_by_median_distance
from recausal.stats.least_squares import LeastSquaresModel
from recausal.stats.scaling import standardise_columns


@dataclass
class ResidualIndependenceCriterion:
    """HSIC tests of regression residuals against the regressors."""

    regression: LeastSquaresModel | AdditiveModel | GaussianProcess
    hsic_values: np.ndarray  # the table in the units that HSIC uses, of shape (row_count, variable_count)
    parallel_map: ParallelMap

    def run_independence_test(self, effect: int, causes: list[int], tested_nodes: list[int]) -> HsicResult:
        """Test the residuals of `effect` given `causes` for independence of all `tested_nodes` jointly."""
        residuals = self.regression.compute_residuals(effect, causes) if causes else self.hsic_values[:, effect]
        scaled_values = scale_by_median_distance(self.hsic_values[:, tested_nodes])
        scaled_residuals = scale_by_median_distance(residuals[:, None])
        return run_multivariate_hsic_test(scaled_values, scaled_residuals)

    def compute_dependence_losses(self, sinks: list[int], remaining_nodes: list[int]) -> list[CriterionResult]:
        """Return the negative log p-value of each of `sinks` as the effect of the other `remaining_nodes`."""

        def compute_dependence_loss(sink: int) -> CriterionResult:
            causes = [node for node in remaining_nodes if node != sink]
            result = self.run_independence_test(sink, causes, causes)
            return CriterionResult(-result.log_p_value, {"hsic": result.statistic})

        return list(self.parallel_map(compute_dependence_loss, sinks))

    def compute_removal_p_value(
        self, effect: int, kept_causes: list[int], removed_cause: int, predecessors: list[int]
    ) -> CriterionResult:
        """Return the p-value for independence of `predecessors` and the residuals of `effect` given `kept_causes`."""
        result = self.run_independence_test(effect, kept_causes, predecessors)
        return CriterionResult(result.p_value, {"hsic": result.statistic})


@dataclass(kw_only=True, eq=False)
class LinearRESIT(Estimator):
    """RESIT with least-squares regression. `level` is the significance level for pruning.

    With `standardise=False`, HSIC uses the original units, so the columns of largest variance dominate the joint test.
    """

    level: float = 0.05
    standardise: bool = True

    needs: ClassVar[Needs] = Needs("measurements", most_rows=50_000)
    capabilities: ClassVar[Capabilities] = Capabilities(knowledge=True)
    regression_class: ClassVar[type] = LeastSquaresModel

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        standardised_values = standardise_columns(values)
        regression = self.regression_class(standardised_values)
        hsic_values = standardised_values if self.standardise else values
        with create_parallel_map(self.jobs) as parallel_map:
            criterion = ResidualIndependenceCriterion(regression, hsic_values, parallel_map)
            return run_order_prune_search(criterion, self.names_, self.level, constraints, self.jobs)


class AdditiveRESIT(LinearRESIT):
    """RESIT with a generalised additive model."""

    regression_class = AdditiveModel


class GaussianProcessRESIT(LinearRESIT):
    """RESIT with Gaussian process regression."""

    regression_class = GaussianProcess
