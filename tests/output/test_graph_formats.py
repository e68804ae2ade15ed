"""GraphML, SVG and DOT files with special characters in the names."""

from xml.etree import ElementTree

import networkx as nx
import pytest

pytestmark = pytest.mark.xdist_group("effects")


def read_xml_texts(path):
    return {element.text for element in ElementTree.parse(path).iter()}


def test_special_names_give_valid_files_with_schema_conformant_values(special_name_directory):
    expected_names = ["TNF-α ≤ 5 µg", "降水量", "% done", r"bell\x07"]

    assert list(nx.read_graphml(special_name_directory / "graph.graphml")) == expected_names
    assert {"true", "INF"} <= read_xml_texts(special_name_directory / "graph.graphml")
    assert set(expected_names) <= read_xml_texts(special_name_directory / "graph.svg")
    assert '"% done" [label="% done"];' in (special_name_directory / "graph.dot").read_text("utf-8")
