"""The ordering questions, the suggested command, and the statement on the reliability of directions."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recausal.cli import main
from recausal.output.suggestions import select_ordering_questions
from tests.output.helpers import run_discover_command

pytestmark = pytest.mark.xdist_group("effects")


def test_suggested_command_orients_the_edges_in_its_questions(capsys):
    assert run_discover_command("--outcomes", "weak", "--effect", "hub", "down", "-1", "1") == 0
    summary = capsys.readouterr().out
    assert "To orient more edges:" in summary
    assert "Did 'hub' come before or after " in summary
    assert "That orients 2 edges." in summary
    assert "depends on the direction of hub -- down." in summary

    (suggested_command,) = re.findall(r"(?m)^  (recausal .*)", summary)
    assert main(shlex.split(suggested_command)[1:]) == 0

    assert "To orient more edges:" not in capsys.readouterr().out
    assert pd.read_csv("result/edges.csv")["directed"].tolist() == [True] * 3
    effects = pd.read_csv("result/effects.csv")
    assert effects[["cause", "effect", "from", "to"]].to_numpy().tolist() == [["hub", "down", -1, 1]]


def test_knowledge_options_are_merged_with_the_knowledge_file():
    Path("knowledge.yaml").write_text("tiers: [[hub], [down]]")

    status = run_discover_command("--knowledge", "knowledge.yaml", "--tiers", 'hub < "-up, a<b"', "--outcomes", "weak")

    edges = pd.read_csv("result/edges.csv")
    assert status == 0
    assert edges["cause"].tolist() == ["hub"] * 3
    assert edges["directed"].tolist() == [True] * 3


def test_questions_that_orient_the_most_edges_come_first():
    edges = pd.DataFrame(map(list, ["ab", "cb", "bd", "de", "ef", "gh", "ij"]), columns=["cause", "effect"])

    questions = select_ordering_questions(edges)

    assert [question.suggested_tiers for question in questions] == ["a,c < b < d", "d < e < f", "g < h"]


@pytest.mark.parametrize(
    ("method", "supported_options"),
    [("pc", set()), ("direct-lingam", set()), ("pnl-likelihood", {"--tiers", "--exogenous", "--outcomes", "--effect"})],
)
def test_uncalibrated_method_gets_a_warning_and_only_supported_options(method, supported_options, table, capsys):
    a, b, noise = np.random.default_rng(0).uniform(size=(3, 800))
    table.assign(a=a, b=b, c=a + b + noise).to_csv("table.csv", index=False)

    assert run_discover_command("--method", method) == 0

    for text in (capsys.readouterr().out, Path("result/report.html").read_text()):
        assert "These directions assume one model" in text
        suggested_options = set(re.findall(r"--(?:tiers|knowledge|exogenous|outcomes|effect|kind|groups)", text))
        assert suggested_options <= supported_options
