import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

from recausal import InputError, discover
from tests.helpers import find_note
from tests.readers.samples import TABLE as NON_ASCII_TABLE

ROW_COUNT = 80
RNG = np.random.default_rng(0)
VALID_TABLE = pd.DataFrame(RNG.normal(size=(ROW_COUNT, 3)), columns=list("abc"))
NOISE = pd.Series(RNG.normal(size=ROW_COUNT))
DATES = pd.date_range("2020-01-01", periods=ROW_COUNT)
CONTINUOUS_METHOD = "pnl-likelihood"
# Each case is a column and the expected message.
INVALID_COLUMNS = {
    "missing": (NOISE.mask(NOISE.index == 5), "no value in row 5.*Drop"),
    "infinite": (NOISE.mask(NOISE.index == 6, np.inf), "infinite in row 6"),
    "text": (NOISE.astype(object).mask(NOISE.index == 7, "twelve"), "text 'twelve' in row 7"),
    "categories": (pd.Categorical(RNG.choice(["low", "high"], ROW_COUNT)), "text"),
    "dates": (DATES, "dates"),
    "dates as text": (DATES.astype(str), "date or time '2020-01-01' in row 0"),
    "row numbers": (np.arange(1, ROW_COUNT + 1), "row numbers"),
    "shuffled numbers": (1000 + RNG.permutation(100)[:ROW_COUNT], "identifiers"),
    "constant": (np.full(ROW_COUNT, 3.5), "3.5 in every row"),
    "empty": (np.full(ROW_COUNT, np.nan), "empty"),
    "multiple": (VALID_TABLE["a"] * 1.8 + 32, "exact multiple of 'a'"),
    "sum": (VALID_TABLE["a"] + VALID_TABLE["c"], "weighted sum of 'a' and 'c'"),
    "transform": (np.exp(-VALID_TABLE["b"]), "monotonic function of 'b'"),
    "two values": (NOISE > 0, "only two values"),
}
CASES_VALID_FOR_AUTO = {"missing", "categories", "two values"}


@pytest.mark.parametrize(("column", "expected_message"), INVALID_COLUMNS.values(), ids=INVALID_COLUMNS)
def test_invalid_column_with_continuous_method_raises_error_with_cause(column, expected_message):
    with pytest.raises(InputError, match=f"'invalid' .*{expected_message}"):
        discover(VALID_TABLE.assign(invalid=column), CONTINUOUS_METHOD)


@pytest.mark.parametrize("case_name", sorted(INVALID_COLUMNS.keys() - CASES_VALID_FOR_AUTO))
def test_invalid_column_in_mixed_table_raises_error_with_cause(case_name):
    column, expected_message = INVALID_COLUMNS[case_name]
    labels = np.random.default_rng(1).choice(list("uvw"), ROW_COUNT)

    with pytest.raises(InputError, match=f"'invalid' .*{expected_message}"):
        discover(VALID_TABLE.assign(invalid=column, label=labels, incomplete=NOISE.shift(9)))


def test_error_lists_all_invalid_columns_and_suggests_working_options():
    invalid_columns = {"personID": np.random.default_rng(1).integers(9, size=ROW_COUNT)}
    invalid_columns |= {name: column for name, (column, _) in INVALID_COLUMNS.items()}
    table = VALID_TABLE.assign(**invalid_columns)

    with pytest.raises(InputError) as error:
        discover(table, CONTINUOUS_METHOD)
    result = discover(
        table, CONTINUOUS_METHOD, columns=error.value.columns, drop_incomplete=error.value.drop_incomplete
    )

    assert all(repr(name) in str(error.value) for name in invalid_columns)
    assert list(result.data) == ["a", "b", "c", "missing"]
    assert "1 of the 80 rows" in find_note(result.notes, "were incomplete")


def test_mostly_missing_column_is_excluded_from_suggested_columns():
    with pytest.raises(InputError) as error:
        discover(VALID_TABLE.assign(d=NOISE.where(NOISE.index < 30)), CONTINUOUS_METHOD)

    assert error.value.columns == ["a", "b", "c"]
    assert error.value.drop_incomplete is False


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        (VALID_TABLE[:19], "19 rows.*at least 20"),
        (VALID_TABLE[["a"]], "at least 2 columns"),
        (np.zeros((700, 301)), "301 columns.*300"),
        (np.broadcast_to(np.int8(0), (200_000, 300)), "200,000 rows of 300 columns.*50,000,000 values"),
        (np.zeros(100), "two-dimensional"),
        (VALID_TABLE.assign(d=NOISE.where(NOISE.index < 15)), "Only 15 rows are complete.*'d'"),
    ],
)
def test_shape_outside_limits_raises_error_with_limit(table, expected_message):
    with pytest.raises(InputError, match=expected_message):
        discover(table, drop_incomplete=True)


@pytest.mark.parametrize(
    ("shape", "expected_message"),
    [((1_000_001, 2), r"at most 1,000,000\. Use"), ((100_000, 201), "sample of 99,502 rows")],
)
def test_continuous_columns_have_lower_size_limits(shape, expected_message):
    with pytest.raises(InputError, match=expected_message):
        discover(np.random.default_rng(0).random(shape))


def test_row_count_above_method_limit_raises_error():
    with pytest.raises(InputError, match=r"60,000 rows.*50,000"):
        discover(np.zeros((60_000, 2)), "resit-gp")


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.Table.from_pandas, pyarrow.RecordBatch.from_pandas])
def test_foreign_frame_keeps_names_labels_and_missing_values(convert):
    table = NON_ASCII_TABLE.assign(kind=["u", "v", None] * 20)

    pd.testing.assert_frame_equal(discover(convert(table)).data, discover(table).data)
