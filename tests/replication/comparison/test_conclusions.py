import pandas as pd
import pytest

from recausal.replication.comparison.conclusions import build_conclusions, compute_method_verdict
from recausal.replication.published import UEMURA_CITATION, XIANG_CITATION
from recausal.replication.run import SNAPSHOT_DIRECTORY, Run
from recausal.runtime.formatting import format_number
from tests.helpers import ROOT, find_note


@pytest.mark.parametrize(
    ("entry_verdicts", "expected"),
    [
        (["replicates", "better", "inconclusive"], "replicates"),
        (["replicates", "inconclusive"], "is inconclusive"),
        (["replicates", "worse", "inconclusive"], "replicates in part"),
        (["replicates", "worse", "worse"], "does not replicate"),
    ],
)
def test_method_verdict_follows_from_the_counts_of_entry_verdicts(entry_verdicts, expected):
    assert compute_method_verdict(pd.Series(entry_verdicts)) == expected


def test_conclusions_name_only_settings_without_improvement_over_the_empty_graph():
    run = Run(ROOT / SNAPSHOT_DIRECTORY)
    method_error = format_number(run.cell("pnl-15", "nonlinear", "abpnl")["edit_distance"].mean())
    empty_graph_error = format_number(run.cell("pnl-15", "nonlinear", "empty")["edit_distance"].mean())

    conclusions = build_conclusions(run, run.results)

    assert list(conclusions) == [UEMURA_CITATION, XIANG_CITATION]
    texts = [f"{heading} {text}" for heading, text in conclusions[UEMURA_CITATION]]
    method_text = find_note(texts, "empty graph")
    assert method_text.startswith("AbPNL")
    assert f"at 15 nonlinear variables ({method_error} errors against {empty_graph_error}; published 20)" in method_text
    assert "at 4 linear" not in method_text
    assert "Of its 5 edges" in find_note(texts, "survey graph")
