"""The conditional distribution of a fitted post-nonlinear node, at any values of its parents."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage

from recausal.models.design.joint_terms import JointTerm, fill_linear_index_basis
from recausal.models.design.predictor import FittedPredictor
from recausal.models.design.rbf_terms import fill_rbf_basis, select_rbf_centres
from recausal.models.design.spline_basis import select_quantiles
from recausal.models.families.fitted_node import FittedNode, select_summary_values
from recausal.models.families.post_nonlinear import censoring, noise
from recausal.models.families.post_nonlinear.fit import PostNonlinearFit
from recausal.models.families.post_nonlinear.likelihood import TRANSFORM_OFFSET
from recausal.models.families.post_nonlinear.log_scale import saturate_log_scale
from recausal.models.families.post_nonlinear.response import PostNonlinearTable
from recausal.models.families.post_nonlinear.row_likelihood import INTERVAL_PROBABILITY_FLOOR
from recausal.runtime.simd import pad_to_blocks
from recausal.search.local_score import ParentSet

OUTER_CUTPOINT = 1e30  # a finite substitute for infinity
INVERSION_POINT_COUNT = 1000  # The inverse of h interpolates between this many quantiles and evenly spaced points.
NOISE_QUANTILE_COUNT = 64
MEAN_TABLE_SHAPE = (100, 8)  # grid points of the location and of the log scale


class PostNonlinearDistribution(FittedNode):
    """The model h(y) = f(parents) + noise, in units where the noise scale of a typical row is about 1.

    An ordinal variable takes only its observed levels, and any other value is mapped to the nearest level.
    For a continuous variable, h is extrapolated linearly outside the observed range.
    """

    family = "post-nonlinear"

    def __init__(
        self, table: PostNonlinearTable, node: int, parents: ParentSet, fit: PostNonlinearFit, evidence: float
    ) -> None:
        self.response_variable = table.response_variables[node]
        parent_columns = [table.covariates[parent].column for parent in parents]
        super().__init__(self.response_variable.column, parent_columns, evidence, fit.local_fit.converged)
        design = fit.design
        design_size = len(design.first_basis_indices)
        location_size = design_size - design.scale_coefficient_count
        transform_end = TRANSFORM_OFFSET + fit.transform_basis_size
        basis_index_pairs = np.column_stack([design.first_basis_indices, design.second_basis_indices])

        self.intercept = -fit.theta[0]
        self.transform_coefficients = np.zeros(table.responses[node].basis_size)
        self.transform_coefficients[: fit.transform_basis_size] = fit.theta[TRANSFORM_OFFSET:transform_end]
        self.noise_density = noise.build_noise_density(fit.theta[design_size:])

        def build_predictor(
            design_slice: slice, joint_term_name: str, fill_basis: Callable[..., None], basis_parameters: np.ndarray
        ) -> FittedPredictor:
            coefficients = -fit.theta[design_slice]
            joint_mask = design.second_basis_indices[design_slice] < 0
            joint_term = None
            if joint_mask.any():
                joint_term = JointTerm(joint_term_name, fill_basis, basis_parameters, coefficients[joint_mask])
            index_pairs = basis_index_pairs[design_slice][~joint_mask]
            return FittedPredictor(
                table.basis_cache, table.covariates, parents, index_pairs, coefficients[~joint_mask], joint_term
            )

        # The two term names are stored in the audit's `parameter` column.
        rbf_centres = select_rbf_centres(table.basis_cache, np.array(parents, np.int64))
        self.location_predictor = build_predictor(
            slice(transform_end, location_size), "radial basis term", fill_rbf_basis, rbf_centres
        )
        self.log_scale_predictor = build_predictor(
            slice(location_size, design_size), "linear index term", fill_linear_index_basis, fit.linear_index_weights
        )

    def _compute_location_and_scale(
        self, parent_values: Sequence[np.ndarray], row_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the location and the scale of h(y) in each row."""
        locations = self.intercept + self.location_predictor(parent_values, row_count)
        scales = np.exp(saturate_log_scale(self.log_scale_predictor(parent_values, row_count)))
        return locations, scales

    def _evaluate_transform(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return h and its slope at `points` of the response axis."""
        basis = self.response_variable.basis
        clipped_points = np.clip(points, *self.response_variable.axis_bounds)
        slopes = basis.compute_slopes(clipped_points) @ self.transform_coefficients
        return basis(clipped_points) @ self.transform_coefficients + slopes * (points - clipped_points), slopes

    def _compute_noise_cdf(self, residuals: np.ndarray) -> np.ndarray:
        density_table = censoring.build_density_table(self.noise_density)
        return censoring.compute_noise_cdf(density_table, pad_to_blocks(residuals))[: len(residuals)]

    def _compute_cutpoints(self) -> np.ndarray:
        """Return h at the interval bounds of an ordinal variable. The first and last intervals include the tails."""
        inner_bounds = self.response_variable.interval_bounds[1:-1]
        inner_cutpoints = self.response_variable.basis(inner_bounds) @ self.transform_coefficients
        return np.concatenate([[-OUTER_CUTPOINT], inner_cutpoints, [OUTER_CUTPOINT]])

    def compute_cdf_interval(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        locations, scales = self._compute_location_and_scale(parent_values, len(values))
        if not self.response_variable.is_ordinal:
            transformed_values, _ = self._evaluate_transform(values)
            cdf = self._compute_noise_cdf((transformed_values - locations) / scales)
            return cdf, cdf
        cutpoints = self._compute_cutpoints()
        level_indices = self.column.find_nearest_level_indices(values)
        lower_cdf = self._compute_noise_cdf((cutpoints[level_indices] - locations) / scales)
        upper_cdf = self._compute_noise_cdf((cutpoints[level_indices + 1] - locations) / scales)
        return lower_cdf, upper_cdf

    def compute_log_likelihoods(self, values: np.ndarray, parent_values: Sequence[np.ndarray]) -> np.ndarray:
        if self.response_variable.is_ordinal:
            lower_cdf, upper_cdf = self.compute_cdf_interval(values, parent_values)
            return np.log(upper_cdf - lower_cdf + INTERVAL_PROBABILITY_FLOOR)
        transformed_values, slopes = self._evaluate_transform(values)
        locations, scales = self._compute_location_and_scale(parent_values, len(values))
        residuals = pad_to_blocks((transformed_values - locations) / scales)
        negative_log_densities = np.empty_like(residuals)
        noise.fill_negative_log_densities(residuals, self.noise_density.shape, negative_log_densities)
        jacobians = np.maximum(slopes / scales, np.finfo(float).tiny)
        return np.log(jacobians) - negative_log_densities[: len(values)] - self.noise_density.log_normaliser

    @cached_property
    def _transform_table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A grid on the axis of a continuous variable, with h and its slope at each grid point."""
        uniform_grid = np.linspace(*self.response_variable.axis_bounds, INVERSION_POINT_COUNT)
        grid = np.union1d(select_quantiles(self.column.levels, INVERSION_POINT_COUNT), uniform_grid)
        return grid, *self._evaluate_transform(grid)

    def _compute_noise_quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        grid_cdf = censoring.build_density_table(self.noise_density).integrals[:, 0]
        return np.interp(probabilities, grid_cdf, noise.QUADRATURE_POINTS)

    def draw_values(self, parent_values: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        locations, scales = self._compute_location_and_scale(parent_values, row_count)
        return self._invert_transform(locations + scales * self._compute_noise_quantiles(rng.random(row_count)))

    def compute_means(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return each row's conditional mean, as an average over noise quantiles.

        The mean is smooth in the location and the log scale, so it is interpolated from a small grid of the two.
        """
        locations, scales = self._compute_location_and_scale(parent_values, row_count)
        log_scales = np.log(scales)
        location_count, log_scale_count = MEAN_TABLE_SHAPE
        location_grid = np.unique(np.linspace(locations.min(), locations.max(), location_count))
        log_scale_grid = np.unique(np.linspace(log_scales.min(), log_scales.max(), log_scale_count))
        noise_quantiles = self._compute_noise_quantiles((np.arange(NOISE_QUANTILE_COUNT) + 0.5) / NOISE_QUANTILE_COUNT)
        scaled_quantiles = np.multiply.outer(np.exp(log_scale_grid), noise_quantiles)
        grid_means = self._invert_transform(location_grid[:, None, None] + scaled_quantiles).mean(axis=2)
        grid_coordinates = [
            np.interp(locations, location_grid, np.arange(len(location_grid))),
            np.interp(log_scales, log_scale_grid, np.arange(len(log_scale_grid))),
        ]
        return ndimage.map_coordinates(grid_means, grid_coordinates, order=1, mode="nearest")

    def _invert_transform(self, transformed_values: np.ndarray) -> np.ndarray:
        """Return the values y with h(y) = `transformed_values` or, if ordinal, the levels that contain them."""
        if self.response_variable.is_ordinal:
            return self.column.levels[np.searchsorted(self._compute_cutpoints()[1:-1], transformed_values)]
        grid, transformed_grid, slopes = self._transform_table
        excess = transformed_values - np.clip(transformed_values, transformed_grid[0], transformed_grid[-1])
        boundary_slopes = np.where(excess > 0, slopes[-1], slopes[0])
        return np.interp(transformed_values, transformed_grid, grid) + excess / boundary_slopes

    def describe_parameters(self) -> list[dict]:
        """Return the standard deviation of each location and log-scale term, and the noise shape parameters t and q."""
        parent_values = list(map(select_summary_values, self.parent_columns))
        records = [
            {"parameter": f"standard deviation of the {name}{suffix}", "estimate": float(std), "is_term_std": True}
            for predictor, suffix in ((self.location_predictor, ""), (self.log_scale_predictor, ", in the log scale"))
            for name, std in predictor.compute_term_stds(parent_values).items()
        ]
        tail_weight, left_mass = self.noise_density.shape[:2].tolist()
        return [
            *records,
            {"parameter": "noise tail weight", "estimate": tail_weight},
            {"parameter": "noise probability below the mode", "estimate": left_mass},
        ]
