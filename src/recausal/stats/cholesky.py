"""Cholesky factorisation for kernels. LAPACK is called directly, since numba's wrapper raises on failure."""

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

from recausal.runtime.jit import jit_internal


def _bind_lapack_function(name: str, argument_count: int) -> types.ExternalFunction:
    """Return the LAPACK routine `name`, linked by symbol and not by address, so that its callers can be cached."""
    symbol = f"recausal_{name}"
    llvmlite.binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_lapack", name))
    return types.ExternalFunction(symbol, types.void(*[types.voidptr] * argument_count))


_dpotrf = _bind_lapack_function("dpotrf", 5)
_dtrtri = _bind_lapack_function("dtrtri", 6)
_UPPER_TRIANGLE = np.frombuffer(b"U", np.uint8)  # Fortran's upper triangle is C's lower triangle.
_NON_UNIT_DIAGONAL = np.frombuffer(b"N", np.uint8)


@jit_internal
def factorise_cholesky(matrix: np.ndarray) -> bool:
    """Overwrite the lower triangle with L, where L L' = `matrix`. Return False if it is not positive definite."""
    if not len(matrix):
        return True
    size = np.full(1, len(matrix), np.int32)
    status = np.full(1, 0, np.int32)
    _dpotrf(_UPPER_TRIANGLE.ctypes, size.ctypes, matrix.ctypes, size.ctypes, status.ctypes)
    return status[0] == 0 and np.isfinite(matrix[-1, -1])


@jit_internal
def invert_cholesky(factor: np.ndarray) -> None:
    """Overwrite the Cholesky `factor` L with its inverse R, with zeros above the diagonal. R'R inverts L L'."""
    if not len(factor):
        return
    size = np.full(1, len(factor), np.int32)
    status = np.full(1, 0, np.int32)
    _dtrtri(_UPPER_TRIANGLE.ctypes, _NON_UNIT_DIAGONAL.ctypes, size.ctypes, factor.ctypes, size.ctypes, status.ctypes)
    for i in range(len(factor)):
        for j in range(i + 1, len(factor)):
            factor[i, j] = 0.0


@jit_internal
def solve_lower_triangular(factor: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite `vector` with the z that solves L z = `vector`, where L is the lower triangle of `factor`."""
    for i in range(len(vector)):
        partial_sum = 0.0
        for j in range(i):
            partial_sum += factor[i, j] * vector[j]
        vector[i] = (vector[i] - partial_sum) / factor[i, i]


@jit_internal
def solve_cholesky(factor: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite `vector` with the x that solves L L' x = `vector`, where L is the lower triangle of `factor`."""
    solve_lower_triangular(factor, vector)
    for i in range(len(vector) - 1, -1, -1):
        solution = vector[i] / factor[i, i]
        vector[i] = solution
        for j in range(i):
            vector[j] -= factor[i, j] * solution


@jit_internal
def compute_inverse_diagonal(inverse_cholesky: np.ndarray) -> np.ndarray:
    """Return the diagonal of R'R, where R is the lower triangular `inverse_cholesky`."""
    diagonal = np.zeros(len(inverse_cholesky))
    for i in range(len(inverse_cholesky)):
        for j in range(i + 1):
            diagonal[j] += inverse_cholesky[i, j] ** 2
    return diagonal
