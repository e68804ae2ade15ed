"""The text summary, and the number format that it shares with the report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recausal import discover

pytestmark = pytest.mark.xdist_group("effects")


def test_summary_defines_only_the_terms_that_it_uses(table):
    auto_summary = repr(discover(table))
    pc_summary = repr(discover(table, "pc"))

    for term in ("--", "rising", "falling", "p_edge", "p_direction"):
        assert f"{term}: " in auto_summary
    assert "neither" not in auto_summary
    assert "--: an undirected edge" in pc_summary
    assert not re.search("rising|p_edge", pc_summary)


def test_displayed_numbers_have_separators_and_data_files_keep_full_precision():
    income_noise, debt_noise = np.random.default_rng(0).normal(size=(2, 1200))
    income = 15_000 + 2500 * income_noise
    table = pd.DataFrame({"income": income, "debt": 20 * income + 30_000 * debt_noise})

    result = discover(table, tiers="income < debt", effects=[("income", "debt", (11_928, 45_250.4))])
    result.save("result")

    (edge,) = result.edges.to_dict("records")
    report_text = re.sub(r"(?s)<pre>.*?</pre>|<[^>]*>", " ", Path("result/report.html").read_text().split("<body>")[1])
    for text in (repr(result), report_text):
        assert "in 1,200 rows" in text
        assert "Setting income to 45,250 instead of 11,928" in text
        assert "45,250 is outside the observed range" in text
        assert not re.search(r"\de\+\d|(?<![\d.])\d{4}", text)
    assert f"As income goes from {edge['from']:,.0f} to {edge['to']:,.0f}," in report_text
    stored_edges = pd.read_csv("result/edges.csv")
    stored_effects = pd.read_csv("result/effects.csv")
    for column in ("from", "to", "size"):
        assert stored_edges.loc[0, column] == pytest.approx(edge[column], rel=1e-14)
    assert stored_effects.loc[0, "to"] == 45_250.4
    assert stored_effects.loc[0, "estimate"] == pytest.approx(result.effects[0].estimate, rel=1e-14)
