import numpy as np
import pandas as pd

from recausal.data.preprocessing import preprocess_table


def test_group_indices_follow_retained_rows_when_index_has_duplicates():
    table = pd.DataFrame({"x": [1.5, -999, 2.5, 0.5], "site": ["b", "b", "a", "c"]}, index=[0, 0, 1, 1])

    data, group_indices, notes = preprocess_table(table, pd.DataFrame.dropna, missing=-999, groups="site")

    assert data.to_dict("list") == {"x": [1.5, 2.5, 0.5]}
    np.testing.assert_array_equal(group_indices, [1, 0, 2])
    assert notes == ["-999 was read as missing: 1 in 'x'."]
