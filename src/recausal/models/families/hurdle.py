"""Hurdle models for a node with a point mass, such as excess zeros.

A binary model says whether a row is at the point mass, and a conditional model describes the other rows. The
post-nonlinear model alone would treat the point mass as one end of a single scale.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from recausal.data.column import Column
from recausal.data.dataset import Dataset
from recausal.models.design.aggregated_table import AggregatedTable, build_aggregated_table
from recausal.models.design.level_basis import Covariate
from recausal.models.design.local_fit import EMPTY_INTERACTION_GAINS, LocalFit
from recausal.models.families.base import Family
from recausal.models.families.fitted_node import FittedNode
from recausal.models.families.glm.distribution import CategoricalGlmDistribution
from recausal.models.families.glm.family import GlmFamily
from recausal.models.families.glm.row_likelihoods import LOGIT
from recausal.models.families.post_nonlinear.family import PostNonlinearFamily, PostNonlinearModel
from recausal.models.penalties import Penalties
from recausal.search.local_score import ParentSet

MIN_POINT_MASS_FRACTION = 0.05
MIN_CONDITIONAL_ROW_COUNT = 50
MIN_LEVEL_COUNT = 4
MIN_NEIGHBOUR_COUNT_RATIO = 3.0  # rows at the point mass, over the rows at either adjacent level
MIN_EXCESS_ZERO_RATIO = 1.2  # zeros, over their geometric extrapolation from the ones and twos


def find_point_mass_level(column: Column) -> int | None:
    """Return the index of the level that is a point mass, or None if the column has none."""
    level_counts = column.level_counts
    row_count = level_counts.sum()
    level_index = 0 if column.kind == "count" else int(level_counts.argmax())
    mass_count = level_counts[level_index]
    if len(level_counts) < MIN_LEVEL_COUNT or mass_count < MIN_POINT_MASS_FRACTION * row_count:
        return None
    if row_count - mass_count < MIN_CONDITIONAL_ROW_COUNT:
        return None
    if column.kind == "count":
        decay_ratio = max(level_counts[1] / level_counts[2], 1)
        return level_index if mass_count / level_counts[1] > MIN_EXCESS_ZERO_RATIO * decay_ratio else None
    neighbour_counts = np.pad(level_counts, 1)[[level_index, level_index + 2]]
    is_peak = mass_count > MIN_NEIGHBOUR_COUNT_RATIO * neighbour_counts.max()
    return level_index if column.kind == "measurement" and is_peak else None


class HurdleDistribution(FittedNode):
    """A fitted hurdle model. `conditional_model` has the parents at `conditional_parent_indices`."""

    def __init__(
        self,
        column: Column,
        parent_columns: Sequence[Column],
        binary_model: CategoricalGlmDistribution,
        conditional_model: FittedNode,
        conditional_parent_indices: list[int],
    ) -> None:
        converged = binary_model.converged and conditional_model.converged
        super().__init__(column, parent_columns, binary_model.evidence + conditional_model.evidence, converged)
        self.binary_model = binary_model
        self.conditional_model = conditional_model
        self.conditional_parent_indices = conditional_parent_indices
        self.point_mass_value = column.levels[binary_model.class_indices.argmin()]
        self.family = f"hurdle, then {conditional_model.family}"

    def _compute_point_mass_probabilities(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        binary_parent_values = parent_values if self.binary_model.parents else []
        return self.binary_model.compute_class_probabilities(binary_parent_values, row_count)[:, 0]

    def _select_conditional_values(self, parent_values: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [parent_values[index] for index in self.conditional_parent_indices]

    def compute_log_likelihoods(self, values: np.ndarray, parent_values: Sequence[np.ndarray]) -> np.ndarray:
        mass_mask = values == self.point_mass_value
        mass_probabilities = self._compute_point_mass_probabilities(parent_values, len(values))
        binary_likelihoods = np.where(mass_mask, mass_probabilities, 1 - mass_probabilities)
        conditional_values = self._select_conditional_values(parent_values)
        conditional_terms = self.conditional_model.compute_log_likelihoods(values, conditional_values)
        return np.log(np.maximum(binary_likelihoods, np.finfo(float).tiny)) + np.where(mass_mask, 0, conditional_terms)

    def compute_cdf_interval(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        mass_value = self.point_mass_value
        mass_probabilities = self._compute_point_mass_probabilities(parent_values, len(values))
        conditional_values = self._select_conditional_values(parent_values)
        lower, upper = self.conditional_model.compute_cdf_interval(values, conditional_values)
        levels = self.conditional_model.column.levels
        cdf_at_mass = 0.0 if mass_value < levels[0] else 1.0 if mass_value > levels[-1] else (lower + upper) / 2
        lower = (1 - mass_probabilities) * np.where(values == mass_value, cdf_at_mass, lower)
        upper = (1 - mass_probabilities) * np.where(values == mass_value, cdf_at_mass, upper)
        return lower + mass_probabilities * (values > mass_value), upper + mass_probabilities * (values >= mass_value)

    def draw_values(self, parent_values: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        mass_mask = rng.random(row_count) < self._compute_point_mass_probabilities(parent_values, row_count)
        draws = self.conditional_model.draw_values(self._select_conditional_values(parent_values), row_count, rng)
        return np.where(mass_mask, self.point_mass_value, draws)

    def compute_means(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        mass_probabilities = self._compute_point_mass_probabilities(parent_values, row_count)
        means = self.conditional_model.compute_means(self._select_conditional_values(parent_values), row_count)
        return mass_probabilities * self.point_mass_value + (1 - mass_probabilities) * means

    def describe_parameters(self) -> list[dict]:
        binary_records = [
            record | {"parameter": f"{record['parameter']}, for the point mass"}
            for record in self.binary_model.describe_parameters()
        ]
        mass_record = {"parameter": "value of the point mass", "estimate": self.point_mass_value}
        return [mass_record, *binary_records, *self.conditional_model.describe_parameters()]


class HurdleFamily(Family):
    """The hurdle model of `node`. Only `candidate_parents` enter the conditional model, which keeps its basis small."""

    def __init__(
        self,
        dataset: Dataset,
        table: AggregatedTable,
        covariates: Sequence[Covariate],
        penalties: Penalties,
        node: int,
        candidate_parents: Sequence[int],
    ) -> None:
        self.columns = dataset.columns
        self.node = node
        self.parameter_penalty = penalties.per_parameter
        column = self.columns[node]
        mass_level_index = find_point_mass_level(column)
        level_classes = (np.arange(len(column.levels)) != mass_level_index).astype(np.int64)
        self.binary_family = GlmFamily(table, covariates, penalties, node, LOGIT, level_classes)
        row_mask = column.level_indices != mass_level_index
        self.conditional_column_indices = dataset.find_non_constant_columns(
            [node, *sorted(candidate_parents)], row_mask
        )
        subset = dataset.extract_subset(self.conditional_column_indices, row_mask)
        self.conditional_family = _build_conditional_family(subset, penalties)
        self.binary_null_fit = self.binary_family.fit(())
        self.conditional_null_fit = self.conditional_family.fit(())

    def _to_conditional_parents(self, parents: ParentSet) -> ParentSet:
        return tuple(index for index, column in enumerate(self.conditional_column_indices) if column in parents)

    def _fit_binary_model(self, parents: ParentSet) -> tuple[LocalFit, ParentSet]:
        """Return the binary model's fit and its parents: all of `parents`, at one more parameter each, or none."""
        fit = self.binary_family.fit(parents)
        penalised_likelihood = fit.log_marginal_likelihood - self.parameter_penalty * len(parents)
        parent_mask = np.isin(np.arange(len(self.columns)), parents)
        addition_gains = np.maximum(fit.toggle_gains - self.parameter_penalty, 0)
        if penalised_likelihood <= self.binary_null_fit.log_marginal_likelihood:
            return self.binary_null_fit._replace(toggle_gains=np.where(parent_mask, 0, addition_gains)), ()
        toggle_gains = np.where(parent_mask, fit.toggle_gains + self.parameter_penalty, addition_gains)
        return fit._replace(log_marginal_likelihood=penalised_likelihood, toggle_gains=toggle_gains), parents

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        binary_fit, _ = self._fit_binary_model(parents)
        conditional_fit = self.conditional_family.fit(self._to_conditional_parents(parents))
        toggle_gains = binary_fit.toggle_gains.copy()
        toggle_gains[self.conditional_column_indices] += conditional_fit.toggle_gains
        # The binary model already scores the level frequencies, so the conditional one adds only its parents' gain.
        log_marginal_likelihood = (
            binary_fit.log_marginal_likelihood
            + conditional_fit.log_marginal_likelihood
            - self.conditional_null_fit.log_marginal_likelihood
        )
        converged = binary_fit.converged and conditional_fit.converged
        return LocalFit(log_marginal_likelihood, converged, toggle_gains, EMPTY_INTERACTION_GAINS)

    def build_distribution(self, parents: ParentSet) -> HurdleDistribution:
        _, binary_parents = self._fit_binary_model(parents)
        binary_model = self.binary_family.build_distribution(binary_parents)
        assert isinstance(binary_model, CategoricalGlmDistribution)
        return HurdleDistribution(
            self.columns[self.node],
            [self.columns[parent] for parent in parents],
            binary_model,
            self.conditional_family.build_distribution(self._to_conditional_parents(parents)),
            [index for index, parent in enumerate(parents) if parent in self.conditional_column_indices],
        )


def _build_conditional_family(subset: Dataset, penalties: Penalties) -> Family:
    """Return the family of the first column of `subset`, which has the rows outside the point mass."""
    model = PostNonlinearModel(subset, penalties, use_extensions=True)
    if not subset.columns[0].is_discrete:
        return PostNonlinearFamily(model, 0)
    table = build_aggregated_table(subset.columns, model.table.basis_cache)
    return GlmFamily(table, model.table.covariates, penalties, 0, LOGIT)
