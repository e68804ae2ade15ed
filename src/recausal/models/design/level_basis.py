"""The saturated basis of a discrete column, and the choice of a basis for any column."""

from typing import NamedTuple

import numpy as np

from recausal.data.column import Column
from recausal.models.design.spline_basis import SplineBasis


class LevelBasis:
    """Contrasts of a column's levels, orthogonal over the rows and scaled so that a ridge penalty is their prior.

    Ordered levels have a linear term and a random-walk prior across levels, which is weak enough for integer labels
    whose order is arbitrary. The level effects of a categorical column are independent under the prior.
    """

    def __init__(self, column: Column) -> None:
        level_count = len(column.levels)
        self.levels = column.levels
        self.has_linear_term = column.kind != "category" or level_count == 2
        self.basis_size = level_count - 1

        proportions = column.level_counts / column.level_counts.sum()
        features = np.tri(level_count) if self.has_linear_term else np.eye(level_count)  # shape (levels, features)
        features = features - proportions @ features
        linear_terms = []
        if self.has_linear_term:
            scaled_levels = self.levels / np.abs(self.levels).max()
            centred_levels = scaled_levels - proportions @ scaled_levels
            linear_term = centred_levels / np.sqrt(proportions @ centred_levels**2)
            linear_terms.append(linear_term)
            features -= np.outer(linear_term, proportions * linear_term @ features)
        eigenvalues, eigenvectors = np.linalg.eigh((features.T * proportions) @ features)
        descending_indices = range(level_count - 1, len(linear_terms), -1)
        penalised_terms = [features @ eigenvectors[:, k] / np.sqrt(eigenvalues[-1]) for k in descending_indices]
        self.basis_matrix = np.column_stack([*linear_terms, *penalised_terms])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the basis at `values`, with shape (values, `basis_size`), interpolating linearly between levels.

        Outside the range of the levels, the linear term is extrapolated and the other functions are constant.
        """
        basis_values = np.column_stack(
            [np.interp(values, self.levels, level_values) for level_values in self.basis_matrix.T]
        )
        if self.has_linear_term:
            slope = np.ptp(self.basis_matrix[:, 0]) / np.ptp(self.levels)
            basis_values[:, 0] = self.basis_matrix[0, 0] + slope * (values - self.levels[0])
        return basis_values


def build_basis(column: Column) -> SplineBasis | LevelBasis:
    """Return a level basis if `column` is discrete, and a spline basis otherwise."""
    return LevelBasis(column) if column.is_discrete else SplineBasis(np.repeat(column.levels, column.level_counts))


class Covariate(NamedTuple):
    """A column, with the basis that represents it as a parent."""

    column: Column
    basis: SplineBasis | LevelBasis
