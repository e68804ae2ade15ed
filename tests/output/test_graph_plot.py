"""The figure of a graph."""

import warnings
from pathlib import Path

import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from recausal import discover
from recausal.output.style import BLUE, RED
from tests.output.helpers import run_discover_command

pytestmark = pytest.mark.xdist_group("effects")


def test_line_width_shows_probability_and_colour_shows_sign_in_given_axes(table):
    result = discover(table, exogenous="hub")
    axes = Figure().subplots(1, 2)[1]

    assert result.plot(ax=axes) is axes

    patches = sorted(axes.findobj(FancyArrowPatch), key=FancyArrowPatch.get_linewidth)
    expected_colours = result.edges.sort_values("p_edge")["sign"].map({"rising": BLUE, "falling": RED}).tolist()
    assert [to_hex(patch.get_edgecolor()).upper() for patch in patches] == expected_colours
    assert patches[-1].get_linewidth() > 1.3 * patches[0].get_linewidth()


def test_command_writes_pdf_and_svg_figures():
    assert run_discover_command("--tiers", "hub < down,weak") == 0

    assert Path("result/graph.pdf").read_bytes().startswith(b"%PDF")
    assert ">weak<" in Path("result/graph.svg").read_text()


def test_name_uses_a_fallback_font_or_becomes_a_number_with_a_legend_note(table):
    stix_character = "\u210a"  # Of the fonts that Matplotlib bundles, only STIX has it.
    unassigned_character = "\U000e0fff"
    result = discover(table.set_axis([stix_character, unassigned_character, "größe", "d"], axis=1))

    with warnings.catch_warnings(action="error"):
        axes = result.plot(ax=Figure().subplots())
        axes.figure.savefig("graph.png")

    assert [text.get_text() for text in axes.texts] == [stix_character, "#2", "größe", "d"]
    assert axes.get_legend().get_title().get_text().startswith("#n is the nth variable")
