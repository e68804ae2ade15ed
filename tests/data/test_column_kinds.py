import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from recausal.data.column_kinds import infer_column_kinds
from tests.data.samples import MIXED_TABLE, NORMAL_VALUES, PAIN_LABELS, RATINGS, ROW_COUNT, validate_for_auto

RNG = np.random.default_rng(1)
KIND_CASES = {
    "fractions": (RNG.normal(size=ROW_COUNT), "measurement"),
    "ages": (RNG.integers(18, 80, ROW_COUNT), "measurement"),
    "wages": (RNG.lognormal(7, 0.7, ROW_COUNT).round(), "measurement"),
    "rare events": (RNG.poisson(0.4, ROW_COUNT), "count"),
    "visits": (RNG.negative_binomial(1, 0.15, ROW_COUNT), "count"),
    "large counts": (RNG.poisson(500, ROW_COUNT), "count"),
    "ratings": (RATINGS, "ordinal"),
    "ratings from zero": (RNG.integers(5, size=ROW_COUNT), "ordinal"),
    "doses": (RNG.choice([0.5, 1, 2], ROW_COUNT), "ordinal"),
    "ordered categorical": (pd.Categorical(MIXED_TABLE["pain"], PAIN_LABELS, ordered=True), "ordinal"),
    "booleans": (NORMAL_VALUES > 0, "binary"),
    "booleans with a missing value": (pd.array([None, *(NORMAL_VALUES[1:] > 0)], "boolean"), "binary"),
    "ones and twos": (RNG.integers(1, 3, ROW_COUNT), "binary"),
    "two labels": (MIXED_TABLE["smokes"], "binary"),
    "text": (MIXED_TABLE["pain"], "category"),
    "numeric categorical": (pd.Categorical(RNG.integers(4, size=ROW_COUNT)), "category"),
    "intervals": (RNG.choice(["0", "1", "2 or 3", "4 to 9", "more"], ROW_COUNT), "category"),
}


@pytest.mark.parametrize(("column", "expected_kind"), KIND_CASES.values(), ids=KIND_CASES)
def test_undeclared_kind_is_inferred_from_values(column, expected_kind):
    table = validate_for_auto(pd.DataFrame({"x": NORMAL_VALUES, "y": column}))

    assert infer_column_kinds(table)["y"] == expected_kind


@pytest.mark.parametrize(
    ("kinds", "expected_message"),
    [
        ({"pian": "category"}, "`kinds`.*'pian'.*'pain'"),
        ({"pain": "nominal"}, "must be one of measurement, .*'nominal'"),
        ("x", "must map"),
    ],
)
def test_invalid_kinds_argument_raises_error(kinds, expected_message):
    with pytest.raises(InputError, match=expected_message):
        discover(MIXED_TABLE, kinds=kinds)


def test_kinds_argument_with_other_method_raises_error_that_suggests_auto():
    with pytest.raises(InputError, match=r"(?=.*kinds).*`auto`"):
        discover(MIXED_TABLE, "pc", kinds={"x": "count"})
