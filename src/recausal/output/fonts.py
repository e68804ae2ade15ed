"""Selection of installed fonts for variable names in any script."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager, ft2font

DEFAULT_FONT_FAMILY = "DejaVu Sans"
WIDE_CHARACTER_WIDTH = 1.7  # relative to a Latin letter
INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
NUMBERED_LABEL_NOTE = "#n is the nth variable. No installed font has its name; see graph.svg or the report."


def escape_control_characters(name: object) -> str:
    """Return `name` as text, with backslash escapes for the characters that XML and fonts do not support."""
    return INVALID_XML_PATTERN.sub(lambda match: ascii(match[0])[1:-1], str(name))


def _estimate_character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return WIDE_CHARACTER_WIDTH
    return 0 if unicodedata.combining(character) else 1


def estimate_text_width(line: str) -> float:
    """Return the approximate width of `line`, in units of one Latin letter."""
    return sum(map(_estimate_character_width, line))


@cache
def _load_code_points(font_path: str) -> frozenset[int]:
    """Return the code points of a scalable font, or none for a bitmap font or an unreadable file."""
    with suppress(OSError, RuntimeError):
        font = ft2font.FT2Font(font_path)
        if font.scalable:
            return frozenset(font.get_charmap())
    return frozenset()


@cache
def _find_font_family(character: str) -> str | None:
    """Return an installed font family that has `character`, preferably a regular sans-serif one, or None."""
    # Matplotlib's "Last Resort" font has only placeholder glyphs.
    fonts = [font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort")]
    fonts.sort(
        key=lambda font: (
            font.name != DEFAULT_FONT_FAMILY,
            font.style != "normal",
            font.weight != 400,
            "Sans" not in font.name,
            font.name,
        )
    )
    return next((font.name for font in fonts if ord(character) in _load_code_points(font.fname)), None)


class LabelFonts(NamedTuple):
    """Node labels, and the font families that together cover their characters."""

    labels: list[str]
    font_families: list[str]
    legend_note: str  # empty unless a name was replaced by its number


def resolve_label_fonts(names: Sequence[object], use_installed_fonts: bool = True) -> LabelFonts:
    """Return a label for each of `names`, which is its number if no installed font has one of its characters.

    Without `use_installed_fonts`, as for an SVG whose viewer renders the text, no name is replaced.
    """
    labels = list(map(escape_control_characters, names))
    font_families = {DEFAULT_FONT_FAMILY: None}  # an ordered set
    legend_note = ""
    for index, label in enumerate(labels):
        required_families = [
            _find_font_family(character)
            for character in label
            if not character.isascii() and unicodedata.category(character) != "Cf"
        ]
        font_families |= dict.fromkeys(filter(None, required_families))
        if use_installed_fonts and None in required_families:
            labels[index] = f"#{index + 1}"
            legend_note = NUMBERED_LABEL_NOTE
    return LabelFonts(labels, [*font_families, "sans-serif"], legend_note)
