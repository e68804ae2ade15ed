import hashlib
import json
from html.parser import HTMLParser
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pydot
import pytest

from recausal import discover
from recausal.cli import main
from recausal.readers.edge_lists import read_graph

FORMULA_NAME = "=1+cmd|' /C calc'!A0"
NAMES_TO_ESCAPE = [FORMULA_NAME, "<script>alert(1)</script>", r'$\frac{"a",b}_1$ & 5% \\']


class ElementCollector(HTMLParser):
    def __init__(self):
        super().__init__()
        self.start_tags = []
        self.text_nodes = []

    def handle_starttag(self, tag, attributes):
        self.start_tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text_nodes.append(text)


@pytest.mark.parametrize("generator_name", ["linear", "branching"])
def test_simulated_graph_is_discovered_and_scored_with_full_recall(generator_name, capsys):
    assert main(["simulate", generator_name, "--out", "simulated", "--variables", "4"]) == 0
    assert main(["discover", "simulated/data.csv", "--out", "output"]) == 0
    assert "auto found " in capsys.readouterr().out
    assert main(["score", "output", "simulated"]) == 0

    metrics = dict(map(str.split, capsys.readouterr().out.splitlines()))
    assert float(metrics["recall"]) == 1
    record = json.loads(Path("output/run.json").read_text())
    assert record["input"]["sha256"] == hashlib.sha256(Path("simulated/data.csv").read_bytes()).hexdigest()
    expected_edges = discover(pd.read_csv("simulated/data.csv")).edges
    assert len(expected_edges) > 0
    pd.testing.assert_frame_equal(pd.read_csv("output/edges.csv"), expected_edges, atol=0.05)


@pytest.mark.parametrize(("flag", "value"), [("--variables", "1"), ("--rows", "9"), ("--seed", "-1")])
def test_simulate_option_out_of_range_exits_with_its_name_and_value(flag, value, capsys):
    assert main(["simulate", "--out", "simulated", flag, value]) == 2

    message = capsys.readouterr().err
    assert flag in message
    assert message.endswith(f" {value}.\n")
    assert not Path("simulated").exists()


def test_special_characters_in_names_are_escaped_in_every_output():
    pd.read_csv("table.csv").set_axis(NAMES_TO_ESCAPE, axis=1).to_csv("table.csv", index=False)

    assert main(["discover", "table.csv", "--out", "output", "--method", "pc", "--bootstrap", "3", "--jobs", "1"]) == 0

    for filename in ("edges.csv", "adjacency.csv", "frequencies.csv"):
        fields = pd.read_csv(Path("output", filename), header=None, dtype=str).stack().dropna()
        assert not fields.str.startswith("=").any()
        assert f"'{FORMULA_NAME}" in set(fields)
    expected_adjacency = pd.read_csv("output/adjacency.csv", index_col=0)
    np.testing.assert_array_equal(read_graph(Path("output/edges.csv"), NAMES_TO_ESCAPE), expected_adjacency)
    assert list(nx.read_graphml("output/graph.graphml")) == NAMES_TO_ESCAPE
    (dot_graph,) = pydot.graph_from_dot_file("output/graph.dot")
    assert len(dot_graph.get_edges()) == len(pd.read_csv("output/edges.csv"))
    assert r"\frac" not in Path("output/edges.tex").read_text()

    report = ElementCollector()
    report.feed(Path("output/report.html").read_text())
    assert set(NAMES_TO_ESCAPE) <= set(report.text_nodes)
    assert "script" not in dict(report.start_tags)
    image_sources = [attributes["src"] for tag, attributes in report.start_tags if tag == "img"]
    assert image_sources
    assert all(source.startswith("data:image/") for source in image_sources)


def test_output_that_would_overwrite_user_file_exits_and_keeps_file():
    Path("report.html").write_text("user content")

    assert main(["discover", "table.csv", "--out", "."]) == 2
    assert main(["discover", "table.csv", "--out", "table.csv"]) == 2

    assert Path("report.html").read_text() == "user content"


def test_rerun_removes_stale_output_and_keeps_user_files():
    assert main(["discover", "table.csv", "--out", "output", "--bootstrap", "2", "--jobs", "1"]) == 0
    assert Path("output/frequencies.csv").exists()
    Path("output/notes.txt").write_text("user content")

    assert main(["discover", "table.csv", "--out", "output", "--columns", "x1,x2"]) == 0

    assert not Path("output/frequencies.csv").exists()
    assert Path("output/notes.txt").read_text() == "user content"
