import numpy as np
import pandas as pd

from recausal.stats.frequency_table import FrequencyTable


def test_marginal_frequencies_match_pandas_value_counts():
    values = np.random.default_rng(0).poisson(0.7, (5000, 6))
    column_indices = [4, 1, 2]

    unique_rows, weights = FrequencyTable.from_rows(values).compute_marginal(column_indices)

    expected = pd.DataFrame(values[:, column_indices]).value_counts().to_dict()
    assert dict(zip(map(tuple, unique_rows), weights)) == expected
