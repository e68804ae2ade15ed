"""A fitted predictor, evaluated at any values of the parents."""

from collections.abc import Sequence

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache
from recausal.models.design.joint_terms import JointTerm
from recausal.models.design.level_basis import Covariate
from recausal.search.local_score import ParentSet

# The variables of one term, as indices into the node's parent set.
ParentIndices = tuple[int, ...]


def _compute_pooled_std(term_values: np.ndarray) -> float:
    """Return the standard deviation over the rows, with the variance averaged over a term's outputs."""
    return float(np.sqrt(term_values.var(axis=0).mean()))


class FittedPredictor:
    """A sum of terms without the intercept. It has several outputs per row for the multinomial family."""

    def __init__(
        self,
        basis_cache: BasisCache,
        covariates: Sequence[Covariate],
        parents: ParentSet,
        basis_index_pairs: np.ndarray,
        coefficients: np.ndarray,
        joint_term: JointTerm | None = None,
    ) -> None:
        """Group `coefficients` by term. Each multiplies the two basis functions in a row of `basis_index_pairs`."""
        self.covariates = [covariates[parent] for parent in parents]
        self.output_shape = coefficients.shape[1:]
        self.joint_term = joint_term
        self.term_coefficients: dict[ParentIndices, np.ndarray] = {}
        for basis_index_pair, coefficient in zip(basis_index_pairs.tolist(), coefficients):
            basis_indices = [index for index in basis_index_pair if index != INTERCEPT_INDEX]
            column_indices = basis_cache.column_indices[basis_indices].tolist()
            parent_indices = tuple(map(parents.index, column_indices))
            basis_sizes = [covariates[column_index].basis.basis_size for column_index in column_indices]
            term = self.term_coefficients.setdefault(parent_indices, np.zeros((*basis_sizes, *self.output_shape)))
            term[tuple(basis_indices - basis_cache.column_offsets[column_indices])] = coefficient

    def evaluate_terms(self, parent_values: Sequence[np.ndarray]) -> dict[ParentIndices, np.ndarray]:
        """Return each term's values, with shape (rows, *`output_shape`), given one array of values per parent."""
        all_indices = tuple(range(len(parent_values)))
        used_indices = all_indices if self.joint_term else set().union(*self.term_coefficients)
        basis_values = {index: self.covariates[index].basis(parent_values[index]) for index in used_indices}
        terms = {}
        for parent_indices, coefficients in self.term_coefficients.items():
            term_values = np.tensordot(basis_values[parent_indices[0]], coefficients, 1)
            if len(parent_indices) > 1:
                term_values = np.einsum("ij...,ij->i...", term_values, basis_values[parent_indices[1]])
            terms[parent_indices] = term_values
        if self.joint_term:
            terms[all_indices] = self.joint_term([basis_values[index][:, 0] for index in all_indices])
        return terms

    def __call__(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return the sum of the terms, with shape (`row_count`, *`output_shape`)."""
        return sum(self.evaluate_terms(parent_values).values(), np.zeros((row_count, *self.output_shape)))

    def compute_term_stds(self, parent_values: Sequence[np.ndarray]) -> dict[str, float]:
        """Return each term's standard deviation over the rows, with linear and nonlinear components separated.

        The keys are stored in the `parameter` column of the audit, so their spelling is fixed.
        """
        components = {}
        for parent_indices, term_values in self.evaluate_terms(parent_values).items():
            names = " and ".join(str(self.covariates[index].column.name) for index in parent_indices)
            basis = self.covariates[parent_indices[0]].basis
            if self.joint_term and parent_indices not in self.term_coefficients:
                components[f"{self.joint_term.name} in {names}"] = term_values
            elif len(parent_indices) > 1:
                components[f"interaction in {names}"] = term_values
            elif not basis.has_linear_term:
                components[f"level effects in {names}"] = term_values
            else:
                linear_term = basis(parent_values[parent_indices[0]])[:, 0]
                linear_component = np.multiply.outer(linear_term, self.term_coefficients[parent_indices][0])
                components[f"linear term in {names}"] = linear_component
                if basis.basis_size > 1:
                    components[f"spline term in {names}"] = term_values - linear_component
        return {name: _compute_pooled_std(values) for name, values in components.items()}
