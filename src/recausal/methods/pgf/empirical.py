"""The empirical PGF and its derivatives, with z = 1 for a set of variables and one small z for all the others.

Every test is invariant to a common factor, so each set's row weights are scaled to a maximum of 1. They would
otherwise all underflow when counts are large.
"""

import numpy as np

from recausal.runtime.jit import jit_entry, jit_internal

MIN_ROW_WEIGHT = 1e-16


@jit_internal
def _compute_row_weights(
    columns: np.ndarray, row_totals: np.ndarray, node_set: np.ndarray, z_powers: np.ndarray
) -> np.ndarray:
    """Return z to the power of each row's total count outside `node_set`, scaled to a maximum of 1."""
    exponents = row_totals.copy()
    for node in node_set:
        for row in range(len(row_totals)):
            exponents[row] -= columns[node, row]
    min_exponent = exponents.min()
    weights = np.empty(len(row_totals))
    for row in range(len(row_totals)):
        weights[row] = z_powers[min(exponents[row] - min_exponent, len(z_powers) - 1)]
    return weights


@jit_entry
def _compute_factorial_moments(
    columns: np.ndarray,
    row_totals: np.ndarray,
    frequencies: np.ndarray,
    node_sets: np.ndarray,
    z_powers: np.ndarray,
    max_order: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return weighted factorial moments of each set's first two nodes at [set, i, j, sample], and Kish's fractions."""
    moments = np.zeros((len(node_sets), max_order + 1, max_order + 1, frequencies.shape[1]))
    effective_fractions = np.empty(len(node_sets))
    for set_index in range(len(node_sets)):
        first_node = node_sets[set_index, 0]
        second_node = node_sets[set_index, 1]
        set_moments = moments[set_index]
        mean_squared_weight = 0.0
        for row, weight in enumerate(_compute_row_weights(columns, row_totals, node_sets[set_index], z_powers)):
            mean_squared_weight += frequencies[row, 0] * weight**2
            first_factorial = weight
            for i in range(min(max_order, columns[first_node, row]) + 1 if weight else 0):
                joint_factorial = first_factorial
                for j in range(min(max_order, columns[second_node, row]) + 1):
                    for sample in range(frequencies.shape[1]):
                        set_moments[i, j, sample] += joint_factorial * frequencies[row, sample]
                    joint_factorial *= columns[second_node, row] - j
                first_factorial *= columns[first_node, row] - i
        effective_fractions[set_index] = set_moments[0, 0, 0] ** 2 / mean_squared_weight
    return moments, effective_fractions


class EmpiricalPGF:
    """The empirical PGF G of a table of counts, given as `unique_rows` of shape (unique_row_count, node_count)."""

    def __init__(self, unique_rows: np.ndarray) -> None:
        self.columns = np.ascontiguousarray(unique_rows.T)
        self.row_totals = unique_rows.sum(axis=1, dtype=np.int32)

    def compute_derivatives(
        self, node_sets: np.ndarray, z: float, frequencies: np.ndarray, max_order: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the derivatives of G, and each set's Kish effective sample size as a fraction of sample 0.

        Entry [set, sample, i, j] is of order i in the set's first node and of order j in its second.
        `frequencies` has shape (unique_row_count, sample_count).
        """
        z_powers = np.append(z ** np.arange(np.log(MIN_ROW_WEIGHT) / np.log(z)), 0)
        frequencies = np.ascontiguousarray(frequencies)
        node_sets = np.ascontiguousarray(node_sets)
        derivatives, effective_fractions = _compute_factorial_moments(
            self.columns, self.row_totals, frequencies, node_sets, z_powers, max_order
        )
        return np.moveaxis(derivatives, 3, 1), effective_fractions
