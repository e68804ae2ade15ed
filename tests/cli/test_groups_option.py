import numpy as np
import pandas as pd
import pytest

from recausal import discover
from recausal.cli import main
from tests.methods.auto.tables import generate_grouped_table

pytestmark = pytest.mark.xdist_group("auto")


def test_group_labels_stay_aligned_after_incomplete_rows_are_dropped(tmp_path):
    table = generate_grouped_table(0, group_count=25, group_size=40).eval("b = a + b")
    table.loc[::3, "c"] = np.nan
    input_path = tmp_path / "table.csv"
    table.to_csv(input_path, index=False)
    options = ["--groups", "site", "--columns", "a,b,c", "--drop-incomplete", "--quiet"]

    exit_status = main(["discover", str(input_path), "--out", str(tmp_path / "out"), *options])

    complete_table = table.dropna()
    expected = discover(complete_table[list("abc")], groups=list(complete_table["site"])).edges["presence"]
    assert exit_status == 0
    assert len(expected) > 0
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/edges.csv")["presence"], expected, rtol=1e-3)
