import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from recausal.data.summary_rows import validate_no_summary_statistics
from tests.readers.samples import write_text_file

SALES = pd.DataFrame(np.random.default_rng(1).normal(50, 8, size=(80, 3)).round(1), columns=list("abc"))
TOTALS = SALES.agg(["sum"]).round(1)
MEANS = SALES.agg(["mean"]).round(1)


@pytest.mark.parametrize(
    ("row_blocks", "expected_message"),
    [
        ([SALES, TOTALS], "Line 82 holds the totals"),
        ([TOTALS, SALES], "Line 2 holds the totals"),
        ([SALES, TOTALS, MEANS], "Line 8[23] holds the"),
        ([MEANS, TOTALS, SALES], "Line [23] holds the"),
        ([SALES, MEANS, SALES.agg(["std"])], "Line 82 holds the means"),
        ([SALES, TOTALS.assign(c=np.nan)], "Line 82 holds the totals"),
        ([SALES[:20], SALES[:20].agg(["sum"]), SALES[20:]], "Line 22 holds the totals of the rows above"),
    ],
)
def test_unlabelled_summary_row_raises_error_with_line_number(row_blocks, expected_message, tmp_path):
    path = write_text_file(tmp_path, pd.concat(row_blocks).round(2).to_csv(index=False))

    with pytest.raises(InputError, match=expected_message):
        discover(path)


def test_row_labelled_as_summary_raises_error(tmp_path):
    path = write_text_file(tmp_path, pd.concat([SALES, SALES.agg(["median"])]).to_csv())

    with pytest.raises(InputError, match=r"Line 82 holds .* 'median'"):
        discover(path)


def test_summary_row_in_dataframe_raises_error_with_index_label():
    with pytest.raises(InputError, match="Row sum holds the totals"):
        discover(pd.concat([TOTALS, SALES]))


def test_random_tables_raise_no_summary_error():
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = (rng.integers(20, 200), rng.integers(2, 8))
        for values in (rng.integers(1, 6, shape), rng.poisson(0.5, shape), rng.normal(size=shape).round(1)):
            validate_no_summary_statistics(pd.DataFrame(values))


@pytest.mark.parametrize(
    "text",
    [
        "300\nx1 x2 x3\n1.0\n0.6 1.0\n0.3 0.5 1.0\n",
        ",a,b,c\na,1,.6,.3\nb,,1,.5\nc,,,1\n",
        pd.DataFrame(np.random.default_rng(0).normal(size=(99, 25))).add_prefix("v").cov().to_csv(),
    ],
    ids=["lower triangle", "upper triangle", "full"],
)
def test_covariance_matrix_raises_error(text, tmp_path):
    with pytest.raises(InputError, match=r"covariance or correlation matrix.*one row per observation"):
        discover(write_text_file(tmp_path, text))
