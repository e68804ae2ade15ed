import re
import shlex

import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from recausal.cli import main
from recausal.data.sentinel_values import mask_sentinel_values, validate_no_sentinel_values
from recausal.datasets.loaders.user_table import load_user_table

RNG = np.random.default_rng(0)
SCORES = RNG.normal(50, 10, 300)
AGES = RNG.integers(18, 66, 300)
RATINGS = RNG.integers(1, 6, 300)
INCOMES = RNG.lognormal(10, 1, 300).round()
REGULAR_LEVEL_SETS = ([-1, 0, 1], [-3, 0, 3], [4, 6, 8], [1, 3, 9], [33, 66, 99], [0, 999])


def build_table(values, sentinels=(), repeat_count=5):
    return pd.DataFrame({"x": np.append(values, np.repeat(sentinels, repeat_count))}, dtype=float)


@pytest.mark.parametrize(
    ("values", "sentinels", "repeat_count"),
    [
        (SCORES, [-999], 1),
        (SCORES, [999.9], 1),
        (SCORES - 50, [-99, 9999], 2),
        (AGES, [99], 5),
        (AGES, [-1], 5),
        (INCOMES, [-9], 5),
        (INCOMES, [-999], 1),
        (INCOMES, [9999998, 9999999], 5),
        (RATINGS, [8, 9], 5),
        (RATINGS, [77, 88, 99], 5),
        (RATINGS > 3, [9], 5),
        (RATINGS, [-9, -8], 5),
    ],
)
def test_separated_sentinels_raise_error_unless_declared_not_missing(values, sentinels, repeat_count):
    table = build_table(values, sentinels, repeat_count)

    with pytest.raises(InputError) as error:
        validate_no_sentinel_values(table, not_missing=None, column_names=["x"])

    assert re.findall(rf"'x' has (\S+) in {repeat_count} of", str(error.value)) == list(map(str, sentinels))
    validate_no_sentinel_values(table, not_missing=sentinels, column_names=["x"])


@pytest.mark.parametrize(
    "values",
    [
        np.append(RNG.integers(60, 99, 300), [99] * 9),
        np.append(SCORES, [500] * 5),
        np.append(RATINGS, 9),
        RNG.integers(-1, 30, 300),
        *(RNG.choice(levels, 300) for levels in REGULAR_LEVEL_SETS),
    ],
)
def test_regular_values_raise_no_error(values):
    validate_no_sentinel_values(build_table(values), not_missing=None, column_names=["x"])


def test_suggested_options_succeed_and_skip_column_where_value_is_regular(tmp_path, capsys):
    path = tmp_path / "table.csv"
    table = pd.DataFrame({"my rating": RATINGS, "score": np.minimum(SCORES.round() + 40, 99), "z": SCORES[::-1]})
    table.loc[:9, "my rating"] = 99
    table.loc[5:7, "z"] = -999
    table.to_csv(path, index=False)
    arguments = ["discover", str(path), "--out", str(tmp_path / "out"), "--quiet"]

    assert main(arguments) == 2
    missing_options, not_missing_options = re.findall(r"add (--.*?)\.\s", capsys.readouterr().err)
    assert missing_options == "--missing 'my rating=99' --missing -999"

    assert main([*arguments, *shlex.split(missing_options)]) == 0
    assert re.search(r"missing at random.*10 in 'my rating', 3 in 'z'\.", capsys.readouterr().out)

    assert main([*arguments, *shlex.split(not_missing_options)]) == 0
    assert "missing" not in capsys.readouterr().out.replace(str(tmp_path), "")


def test_declared_sentinels_give_same_result_as_missing_values(tmp_path):
    path = tmp_path / "table.csv"
    labels = np.array(["low", "mid", "top"])[RATINGS % 3]
    table = pd.DataFrame({"a": SCORES.round(1), "b": SCORES.round() + AGES, "c": labels})
    table.loc[:9, "a"] = np.nan
    table.loc[10:19, "b"] = np.nan
    table.loc[20:29, "c"] = None
    table.astype(object).fillna({"a": "-99.90", "b": "Refused ", "c": "99"}).to_csv(path, index=False)

    result = discover(path, missing=[-99.9, "refused", {"c": 99}])

    assert len(result.edges) > 0
    pd.testing.assert_frame_equal(result.edges, discover(table).edges)
    assert result.record["missing"] == {"a": 10, "b": 10, "c": 10}
    assert "refused was read as missing: 10 in 'b'." in result.notes


def test_sentinels_match_float32_and_categorical_columns_and_input_is_unchanged():
    table = pd.DataFrame({"a": np.float32([1, -99.9]), "b": pd.Categorical(["unsure", "yes"])})

    masked_table, _ = mask_sentinel_values(table, missing=["-99,9", "unsure"])

    assert masked_table.isna().to_dict("list") == {"a": [False, True], "b": [True, False]}
    assert table.notna().all(axis=None)


def test_sentinel_for_unknown_column_raises_error():
    with pytest.raises(InputError, match="column 'c'"):
        mask_sentinel_values(build_table(SCORES), missing={"c": 9})


def test_undeclared_sentinel_raises_error_in_discover_and_in_workflow(tmp_path):
    path = tmp_path / "table.csv"
    rng = np.random.default_rng(1)
    table = build_table(SCORES, sentinels=[-999], repeat_count=5)
    table.assign(y=rng.normal(size=len(table))).to_csv(path, index=False)

    with pytest.raises(InputError, match="--missing -999"):
        discover(path, "pc")
    with pytest.raises(InputError, match="--missing -999"):
        load_user_table(rng, path)
    assert load_user_table(rng, path, missing=-999).data["x"].isna().sum() == 5
