"""The HTML report on one discovery result."""

import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recausal import discover
from recausal.datasets.generators.mixed import generate_mixed_problem
from tests.output.helpers import run_discover_command

pytestmark = pytest.mark.xdist_group("effects")


def test_report_has_its_sections_in_order_with_signs_and_sizes():
    assert run_discover_command("--tiers", "hub < down") == 0

    page = Path("result/report.html").read_text()
    expected_headings = ["Estimated graph", "Assumptions and diagnostics", "Orienting more edges", "Details"]
    assert re.findall("<h2>(.*)</h2>", page) == expected_headings
    assert re.search(r"hub → down</b>, falling.\sAs hub goes from -0.\d+ to 0.\d+, down changes by -1.\d+ \(", page)
    assert page.index("<dfn>falling</dfn> (the effect") < page.index("</b>, falling")
    assert "Direction from prior knowledge" in page
    assert "no evidence for a direction" in page


def test_parameter_tables_omit_term_standard_deviations():
    rng = np.random.default_rng(0)
    dose = rng.normal(size=500)
    table = pd.DataFrame({"dose": dose, "pain": dose + rng.normal(size=500), "ill": dose > rng.logistic(size=500)})

    result = discover(table, exogenous="dose", outcomes=["pain", "ill"])
    result.save("result")

    page = Path("result/report.html").read_text()
    parameters = result.estimator.audit_["parameters"]
    term_mask = parameters["parameter"].str.contains("dose")
    assert set(parameters["variable"][term_mask]) == {"pain", "ill"}
    assert not term_mask.all()
    assert [f"<td>{name}</td>" in page for name in parameters["parameter"]] == (~term_mask).tolist()


def test_report_has_a_plot_for_each_edge_between_columns_of_every_kind():
    result = discover(generate_mixed_problem(np.random.default_rng(3), 12, 500, gaps=0.05).data)

    result.save("result")

    assert len(set(result.kinds.values())) == 5
    assert Path("result/report.html").read_text().count(", by x") == len(result.edges) > 8
    assert nx.read_graphml("result/graph.graphml").number_of_edges() == result.adjacency.sum().sum()
