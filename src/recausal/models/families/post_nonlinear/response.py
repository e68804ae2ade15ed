"""The basis of each response's transform h, and the basis cache that all post-nonlinear fits of a table share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from recausal.data.column import Column
from recausal.models.design.basis_cache import (
    INTERCEPT_INDEX,
    BasisCache,
    allocate_chunks,
    compute_gram_matrix,
    store_basis_values,
)
from recausal.models.design.level_basis import Covariate, build_basis
from recausal.models.design.spline_basis import BASIS_GROWTH_ROW_LIMIT, SplineBasis
from recausal.runtime.jit import jit_internal
from recausal.runtime.thread_pool import ParallelMap

# A column has heavy ties if its most frequent value reaches both thresholds.
MIN_TIED_ROW_COUNT = 8
MIN_TIED_FRACTION = 0.01
# In standard deviations. For a wider interval, density times width is a poor approximation of the probability.
MIN_CENSORING_INTERVAL_WIDTH = 0.05
TAIL_PSEUDOCOUNT = 0.1  # rows added to each tail, which keep the outermost interval bounds finite
# h must also increase where there are no data, or it could map two ranges onto one and count their density twice.
# Its log slope at evenly spaced points is therefore added to the log-likelihood, weighted as a fraction of the rows.
BARRIER_POINT_COUNT = 48
BARRIER_WEIGHT_FRACTION = 1.2e-3
# Relative to the surrogate's variance. Without a floor, parents that determine a level would have an unbounded gain.
SURROGATE_VARIANCE_FLOOR_FRACTION = 0.05
JACOBIAN_GROUP_COUNT = 64  # The Gaussian fit replaces each row's slope by the mean over a group of adjacent ranks.


class LogSlopeTerm(NamedTuple):
    """The log-likelihood term sum(weights * log(basis_slopes @ coefficients)), for the coefficients of h."""

    basis_slopes: np.ndarray  # (point_count, basis_size)
    weights: np.ndarray  # (point_count,)


class ResponseData(NamedTuple):
    """A response in the form that kernels take. The first four fields are indices into the basis cache."""

    basis_offset: int  # the linear term of h, which its spline terms follow
    jacobian_offset: int  # the Jacobians of those terms, in the same order
    uncensored_mask_index: int
    censored_mask_index: int
    censored_row_count: int
    basis_size: int  # of h
    variance_floor: float  # added to the linear term's residual sum of squares in the Gaussian fit
    log_likelihood_offset: float  # the part of the log-likelihood that depends on no parameter
    monotonicity_barrier: LogSlopeTerm
    grouped_jacobian: LogSlopeTerm  # the row groups, followed by the barrier points


@lru_cache(1)
def _build_normal_quantile_basis(row_count: int) -> SplineBasis:
    return SplineBasis(special.ndtri((np.arange(row_count) + 0.5) / row_count))


def _has_heavy_ties(column: Column) -> bool:
    return column.level_counts.max() >= max(MIN_TIED_ROW_COUNT, MIN_TIED_FRACTION * len(column.level_indices))


class ResponseVariable:
    """A column as a response: the axis on which h is defined, and the basis of h.

    The axis is in the column's units unless the column has heavy ties, as in years of schooling or zero incomes. The
    noise density would then fit the point masses, and no parent could shift it. Such a column is treated as ordinal:
    its levels are intervals of a standard normal axis, with probabilities proportional to their row counts.
    """

    def __init__(self, column: Column, covariate_basis: SplineBasis) -> None:
        self.column = column
        self.level_counts = column.level_counts
        self.is_ordinal = _has_heavy_ties(column)
        if self.is_ordinal:
            row_count = len(column.level_indices)
            cumulative_counts = np.append(0, self.level_counts.cumsum())
            cumulative_probabilities = (cumulative_counts + TAIL_PSEUDOCOUNT) / (row_count + 2 * TAIL_PSEUDOCOUNT)
            self.interval_bounds = special.ndtri(cumulative_probabilities)
            self.basis = _build_normal_quantile_basis(row_count)
            self.axis_bounds = (self.interval_bounds[0], self.interval_bounds[-1])
        else:
            self.basis = covariate_basis
            self.axis_bounds = (column.levels[0], column.levels[-1])

    def _evaluate_at_interval_bounds(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the basis of h at the lower and at the upper bound of each value's interval."""
        level_indices = self.column.find_nearest_level_indices(values)
        return self.basis(self.interval_bounds[level_indices]), self.basis(self.interval_bounds[level_indices + 1])

    def compute_basis_values(self, values: np.ndarray) -> np.ndarray:
        """Return the basis of h at `values` or, if the column is ordinal, its mean over the two interval bounds."""
        return np.mean(self._evaluate_at_interval_bounds(values), axis=0) if self.is_ordinal else self.basis(values)

    def compute_basis_jacobians(self, values: np.ndarray) -> np.ndarray:
        """Return the slopes of the basis at `values` or, if the column is ordinal, its increments over intervals."""
        if not self.is_ordinal:
            return self.basis.compute_slopes(values)
        lower_values, upper_values = self._evaluate_at_interval_bounds(values)
        return upper_values - lower_values

    def build_monotonicity_barrier(self) -> LogSlopeTerm:
        """Return a log barrier that keeps h increasing at evenly spaced points of the axis."""
        slopes = self.basis.compute_slopes(np.linspace(*self.axis_bounds, BARRIER_POINT_COUNT))
        total_weight = BARRIER_WEIGHT_FRACTION * max(self.level_counts.sum(), BASIS_GROWTH_ROW_LIMIT)
        return LogSlopeTerm(slopes / slopes[:, :1], np.full(BARRIER_POINT_COUNT, total_weight / BARRIER_POINT_COUNT))

    def build_grouped_jacobian(self, relative_jacobians: np.ndarray) -> LogSlopeTerm:
        """Return the means of `relative_jacobians`, of shape (level_count, basis_size), over groups of adjacent ranks.

        The groups are smallest in the tails, where the slopes change fastest from row to row.
        """
        start_fractions = (1 - np.cos(np.pi * np.arange(JACOBIAN_GROUP_COUNT) / JACOBIAN_GROUP_COUNT)) / 2
        start_ranks = start_fractions * len(self.column.level_indices)
        start_level_indices = np.unique(np.searchsorted(self.level_counts.cumsum(), start_ranks, side="right"))
        group_sizes = np.add.reduceat(self.level_counts, start_level_indices).astype(float)
        group_sums = np.add.reduceat(relative_jacobians * self.level_counts[:, None], start_level_indices)
        return LogSlopeTerm(group_sums / group_sizes[:, None], group_sizes)


def _store_response(
    variable: ResponseVariable, chunks: np.ndarray, basis_offset: int, jacobian_offset: int, zero_vector_index: int
) -> tuple[ResponseData, np.ndarray]:
    """Write the Jacobians of `variable` to `chunks` and, if it is ordinal, also its basis and its censoring masks.

    Return its kernel data, and the covariance of its basis within the censoring intervals, summed over the rows.
    """
    levels = variable.column.levels
    level_indices = variable.column.level_indices
    level_counts = variable.level_counts
    if variable.is_ordinal:
        censored_mask = np.diff(variable.interval_bounds) > MIN_CENSORING_INTERVAL_WIDTH
    else:
        censored_mask = np.zeros(len(levels), bool)

    jacobians = variable.compute_basis_jacobians(levels)
    basis_size = jacobians.shape[1]
    interval_widths = jacobians[censored_mask]
    linear_jacobians = jacobians[:, 0].copy()
    jacobians /= linear_jacobians[:, None]  # A slope in the column's units could be outside the range of float32.
    barrier = variable.build_monotonicity_barrier()
    row_groups = variable.build_grouped_jacobian(jacobians)
    jacobians[censored_mask] = interval_widths
    store_basis_values(chunks, jacobian_offset, jacobians, level_indices)

    if variable.is_ordinal:
        uncensored_mask_index = jacobian_offset + basis_size
        censored_mask_index = uncensored_mask_index + 1
        masks = np.column_stack([~censored_mask, censored_mask]).astype(float)
        store_basis_values(chunks, basis_offset, variable.compute_basis_values(levels), level_indices)
        store_basis_values(chunks, uncensored_mask_index, masks, level_indices)
    else:
        uncensored_mask_index = INTERCEPT_INDEX
        censored_mask_index = zero_vector_index

    response = ResponseData(
        basis_offset=basis_offset,
        jacobian_offset=jacobian_offset,
        uncensored_mask_index=uncensored_mask_index,
        censored_mask_index=censored_mask_index,
        censored_row_count=int(level_counts[censored_mask].sum()),
        basis_size=basis_size,
        variance_floor=0.0,
        log_likelihood_offset=float(level_counts[~censored_mask] @ np.log(linear_jacobians[~censored_mask])),
        monotonicity_barrier=barrier,
        grouped_jacobian=LogSlopeTerm(*map(np.concatenate, zip(row_groups, barrier))),
    )
    # Assumes a uniform distribution within each interval, whose variance is width^2 / 12.
    interval_covariance = (interval_widths.T * level_counts[censored_mask]) @ interval_widths / 12
    return response, interval_covariance


@jit_internal
def restrict_to_linear_transform(response: ResponseData) -> ResponseData:
    """Return `response` with the basis of h reduced to its linear term."""
    return ResponseData(
        response.basis_offset,
        response.jacobian_offset,
        response.uncensored_mask_index,
        response.censored_mask_index,
        response.censored_row_count,
        min(response.basis_size, 1),
        response.variance_floor,
        response.log_likelihood_offset,
        response.monotonicity_barrier,
        response.grouped_jacobian,
    )


def build_gaussian_surrogate(basis_cache: BasisCache, basis_index: int) -> ResponseData:
    """Return basis function `basis_index` of a discrete column as a continuous response with a linear h.

    The result is valid only for the Gaussian fit.
    """
    unit_slope = LogSlopeTerm(np.ones((1, 1)), np.full(1, float(basis_cache.row_count)))
    return ResponseData(
        basis_offset=basis_index,
        jacobian_offset=basis_index,
        uncensored_mask_index=INTERCEPT_INDEX,
        censored_mask_index=INTERCEPT_INDEX,
        censored_row_count=0,
        basis_size=1,
        variance_floor=SURROGATE_VARIANCE_FLOOR_FRACTION * basis_cache.gram_matrix[basis_index, basis_index],
        log_likelihood_offset=0.0,
        monotonicity_barrier=unit_slope,
        grouped_jacobian=unit_slope,
    )


class PostNonlinearTable(NamedTuple):
    """Every column as a covariate, and every column that is not discrete as a response, keyed by column index."""

    covariates: list[Covariate]
    basis_cache: BasisCache
    response_variables: dict[int, ResponseVariable]
    responses: dict[int, ResponseData]


def build_post_nonlinear_table(columns: Sequence[Column], parallel_map: ParallelMap) -> PostNonlinearTable:
    """Evaluate the bases of all `columns`, as covariates and as responses.

    The basis cache holds, in order: the intercept, each column's covariate basis, each ordinal response's basis of h,
    a zero vector, and each response's Jacobians followed, if it is ordinal, by its uncensored and censored masks.
    """
    row_count = len(columns[0].level_indices)
    column_count = len(columns)
    bases = list(parallel_map(build_basis, columns))
    variables = {
        node: ResponseVariable(columns[node], basis)
        for node, basis in enumerate(bases)
        if isinstance(basis, SplineBasis)
    }
    response_mask = np.array([node in variables for node in range(column_count)])
    ordinal_mask = np.array([node in variables and variables[node].is_ordinal for node in range(column_count)])
    basis_sizes = np.array([basis.basis_size for basis in bases])
    column_offsets = np.cumsum([1, *basis_sizes])
    ordinal_basis_sizes = basis_sizes * ordinal_mask
    *ordinal_offsets, zero_vector_index = np.cumsum([column_offsets[-1], *ordinal_basis_sizes]).tolist()
    response_vector_counts = basis_sizes * response_mask + 2 * ordinal_mask
    *jacobian_offsets, vector_count = np.cumsum([zero_vector_index + 1, *response_vector_counts]).tolist()
    chunks = allocate_chunks(row_count, vector_count)
    store_basis_values(chunks, INTERCEPT_INDEX, np.ones((1, 1)), np.zeros(row_count, np.int32))

    def store_covariate(node: int) -> None:
        column = columns[node]
        store_basis_values(chunks, column_offsets[node], bases[node](column.levels), column.level_indices)

    def store_response(node: int) -> tuple[ResponseData, np.ndarray]:
        basis_offset = ordinal_offsets[node] if ordinal_mask[node] else int(column_offsets[node])
        return _store_response(variables[node], chunks, basis_offset, jacobian_offsets[node], zero_vector_index)

    list(parallel_map(store_covariate, range(column_count)))
    stored_responses = list(parallel_map(store_response, variables))
    gram_matrix = compute_gram_matrix(chunks, zero_vector_index, parallel_map)
    responses = {}
    for node, (response, interval_covariance) in zip(variables, stored_responses):
        responses[node] = response
        basis_slice = slice(response.basis_offset, response.basis_offset + response.basis_size)
        gram_matrix[basis_slice, basis_slice] += interval_covariance

    basis_cache = BasisCache(
        chunks=chunks,
        joint_chunks=np.empty((0, 0, 0), np.float32),
        gram_matrix=gram_matrix,
        column_offsets=column_offsets,
        column_indices=np.repeat([-1, *range(column_count), -1], [1, *basis_sizes, ordinal_basis_sizes.sum()]),
        linear_term_mask=np.array([basis.has_linear_term for basis in bases]),
        column_count=column_count,
        row_count=row_count,
    )
    return PostNonlinearTable(list(map(Covariate, columns, bases)), basis_cache, variables, responses)
