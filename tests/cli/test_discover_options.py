import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from recausal.cli import main
from tests.data.samples import MIXED_TABLE, NORMAL_VALUES, RATINGS


def test_invalid_columns_give_suggested_command_that_succeeds(capsys):
    quoted_name = "-a, it's $HOME"
    table = pd.read_csv("table.csv").rename(columns={"x1": quoted_name}).assign(note="fine", id=range(400))
    table.loc[3, "x2"] = np.nan
    table.to_csv("my table.csv", index=False)

    assert main(["discover", "my table.csv", "--out", "output", "--method", "ges", "--seed", "4"]) == 2
    assert not Path("output").exists()
    suggested_command = capsys.readouterr().err.splitlines()[-1]
    assert main(shlex.split(suggested_command)[1:]) == 0

    record = json.loads(Path("output/run.json").read_text())
    assert record["method"] == "ges"
    assert record["seed"] == 4
    assert record["input"]["rows"] == 399
    assert record["input"]["columns"] == [quoted_name, "x2", "x3"]


def test_suggested_command_omits_options_for_excluded_columns(capsys):
    pd.read_csv("table.csv").assign(note="fine").to_csv("table.csv", index=False)
    knowledge_arguments = shlex.split(
        "--tiers 'x1 < note < x2' --tiers 'note < x3' --exogenous x1,note --outcomes note"
    )
    effect_arguments = ["--effect", "note", "x2", "--effect", "x1", "x2"]

    assert main(["discover", "table.csv", "--out", "output", *knowledge_arguments, *effect_arguments]) == 2

    suggested_command = capsys.readouterr().err.splitlines()[-1]
    assert "--tiers 'x1 < x2' --exogenous x1 --effect x1 x2" in suggested_command
    assert main(shlex.split(suggested_command)[1:]) == 0


def test_binding_most_parents_option_is_noted_in_report():
    a, b, noise = np.random.default_rng(0).uniform(size=(3, 400))
    pd.DataFrame({"a": a, "b": b, "c": a + b + noise}).to_csv("table.csv", index=False)

    assert main(["discover", "table.csv", "--out", "output", "--most-parents", "1"]) == 0

    assert re.search(r"limit of 1 .*parent", Path("output/report.html").read_text())


def test_kind_option_overrides_inferred_kind_in_every_output(capsys):
    extra_columns = {"a=b": RATINGS, "<b>": np.where(NORMAL_VALUES > 1, "$<i>", "_$")}
    MIXED_TABLE.assign(**extra_columns).to_csv("table.csv")

    assert main(["discover", "table.csv", "--out", "output", "--kind", "a=b=category", "--quiet"]) == 0

    assert "Measurement: x. Binary: smokes, <b>. Category: pain, a=b.\n" in capsys.readouterr().out
    assert json.loads(Path("output/run.json").read_text())["kinds"]["a=b"] == "category"
    report = Path("output/report.html").read_text()
    assert "category" in report
    assert "<i>" not in report


def test_kind_option_without_kind_exits_with_expected_format(capsys):
    assert main(["discover", "table.csv", "--out", "output", "--kind", "x1", "--quiet"]) == 2
    assert "NAME=KIND" in capsys.readouterr().err
