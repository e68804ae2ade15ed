import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers

from recausal.data.canonical_order import compute_canonical_order
from recausal.data.column import Column


def sort_canonically(values):
    columns = [Column.from_values(0, "count", column_values) for column_values in values.T]
    return values[np.ix_(*compute_canonical_order(columns))]


@given(arrays(float, (40, 4), elements=integers(0, 5), fill=integers(0, 1)), integers(0, 100))
def test_canonical_order_is_invariant_to_row_and_column_permutations(values, seed):
    rng = np.random.default_rng(seed)
    values = values + rng.integers(2, size=values.shape)
    permuted_values = rng.permutation(rng.permutation(values), axis=1)

    np.testing.assert_array_equal(sort_canonically(permuted_values), sort_canonically(values))
