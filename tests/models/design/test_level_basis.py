import numpy as np
import pandas as pd
import pytest

from recausal.data.column_kinds import encode_column
from recausal.models.design.level_basis import LevelBasis


@pytest.mark.parametrize("kind", ["ordinal", "category"])
def test_level_basis_is_centred_orthogonal_and_spans_all_contrasts(kind):
    row_count = 500
    column = encode_column(pd.Series(np.random.default_rng(0).poisson(2, row_count) ** 2.0), kind)

    basis_values = LevelBasis(column)(column.values)

    gram_matrix = basis_values.T @ basis_values / row_count
    np.testing.assert_allclose(basis_values.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(gram_matrix, np.diag(gram_matrix.diagonal()), atol=1e-9)
    assert gram_matrix[0, 0] == pytest.approx(1)
    assert np.linalg.matrix_rank(gram_matrix) == len(column.levels) - 1
