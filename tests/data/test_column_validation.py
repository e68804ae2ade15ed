import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from tests.data.samples import MIXED_TABLE, NORMAL_VALUES, RATINGS, ROW_COUNT, validate_for_auto


def replace_row_7(values, replacement):
    return pd.Series(values, dtype=object).mask(np.arange(ROW_COUNT) == 7, replacement)


RNG = np.random.default_rng(1)
POSITIVE_VALUES = pd.Series(NORMAL_VALUES**2)
LETTERS = RNG.choice(list("abc"), ROW_COUNT)
# Each case is a column, its declared kind, and the expected message.
INVALID_COLUMNS = {
    "text in continuous column": (replace_row_7(POSITIVE_VALUES, "twelve"), None, "text 'twelve' in row 7"),
    "text in ordinal column": (replace_row_7(RATINGS, "refused"), None, "text 'refused' in row 7.*category"),
    "text in declared ordinal column": (replace_row_7(RATINGS, "x"), "ordinal", "text 'x' in row 7"),
    "only spaces": ([" "] * ROW_COUNT, None, "is empty"),
    "mostly text": (
        pd.Series(NORMAL_VALUES, dtype=object).mask(NORMAL_VALUES < 0.3, "too low"),
        None,
        "text 'too low'",
    ),
    "free text": ([f"note {i}" for i in range(ROW_COUNT)], None, "identifiers or free text, such as 'note 0'"),
    "too many labels": ([f"town {i % 101}" for i in range(ROW_COUNT)], "category", "101 distinct labels.*limit is 100"),
    "two dates": (RNG.choice(["2020-01-01", "2020-02-01"], ROW_COUNT), None, "date or time"),
    "one label": (["a"] * ROW_COUNT, None, "'a' in every row"),
    "short label in both cases": (
        replace_row_7(RNG.choice(["M", "F"], ROW_COUNT), "m"),
        None,
        "both 'M' and, in row 7, 'm'",
    ),
    "relabelled column": (pd.factorize(MIXED_TABLE["pain"])[0], None, "relabelling of 'pain'"),
    "too few values": (POSITIVE_VALUES.where(POSITIVE_VALUES.index < 5), None, "only 5 observed values"),
    "labels as counts": (LETTERS, "count", "has the text"),
    "unordered labels as ordinal": (LETTERS, "ordinal", "no known order"),
    "fractions as counts": (POSITIVE_VALUES, "count", "whole numbers"),
    "three values as binary": (RNG.integers(3, size=ROW_COUNT), "binary", "3 distinct values"),
    "two values as continuous": (NORMAL_VALUES > 1, "measurement", "only two values"),
}


@pytest.mark.parametrize(("column", "kind", "expected_message"), INVALID_COLUMNS.values(), ids=INVALID_COLUMNS)
def test_invalid_column_raises_error_with_name_and_cause(column, kind, expected_message):
    with pytest.raises(InputError, match=f"'invalid' .*{expected_message}"):
        validate_for_auto(MIXED_TABLE.assign(invalid=column), kinds=kind and {"invalid": kind})


def test_labels_with_numeric_method_raise_error_that_suggests_auto():
    with pytest.raises(InputError, match=r"'pain' has the text .* `auto`"):
        discover(MIXED_TABLE, "abpnl")


def test_declared_category_accepts_identifiers_case_sensitive_labels_and_numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "site_id": rng.integers(20, size=ROW_COUNT),
            "gene": rng.choice(["AA", "Aa", "aa"], ROW_COUNT),
            "children": replace_row_7(rng.integers(3, size=ROW_COUNT), "3+"),
        }
    )

    validated_table = validate_for_auto(table, kinds=dict.fromkeys(table, "category"))

    assert validated_table.nunique().to_dict() == {"site_id": 20, "gene": 3, "children": 4}
