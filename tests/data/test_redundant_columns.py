import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from recausal.data.redundant_columns import find_redundant_columns
from recausal.data.table import Needs, validate_table

TERMS = pd.DataFrame(np.random.default_rng(0).uniform(1, 30, size=(400, 3)), columns=list("abc"))


@pytest.mark.parametrize(
    ("table", "expected_relation"),
    [
        (TERMS.eval("d = a + b").round(2), "a weighted sum of 'a' and 'b', up to rounding"),
        (TERMS.eval("d = (a + b + c) / 3").round(1), "a weighted sum of 'a' and 'b' and 'c'"),
        ((TERMS * 10).eval("d = a - c").round(), "a weighted sum of 'a' and 'c'"),
        (TERMS.eval("d = a + b").round({"a": 3, "b": 3, "d": 1}), "a weighted sum of 'a' and 'b'"),
        (TERMS.eval("d = a + b").map(lambda value: float(f"{value:.3g}")), "a weighted sum of 'a' and 'b'"),
        (TERMS.eval("d = 1.8 * c + 32").round(1), "a multiple of 'c'"),
    ],
)
def test_rounded_linear_combination_raises_error_with_its_terms(table, expected_relation):
    expected_message = f"1 of the table's 4 columns cannot be used:\n  - 'd' is {expected_relation}"

    with pytest.raises(InputError, match=expected_message):
        discover(table)


def test_linear_relation_with_noise_above_rounding_error_is_not_redundant():
    noise = np.random.default_rng(1).normal(size=len(TERMS))
    integer_terms = TERMS.round()

    assert not find_redundant_columns(TERMS.assign(d=TERMS["a"] + TERMS["b"] + 0.03 * noise).round(2))
    assert not find_redundant_columns(integer_terms.assign(d=1000 * integer_terms["a"] + 250 * noise))


def test_outlier_in_every_column_does_not_make_columns_redundant():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
    table.iloc[0] = 1e12

    assert validate_table(table, Needs("measurements")).equals(table)
