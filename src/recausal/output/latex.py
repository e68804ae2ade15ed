"""Export of the edge table as LaTeX that pdfLaTeX compiles without any package."""

import re
import unicodedata

import pandas as pd

from recausal.output.fonts import escape_control_characters

CHARACTER_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "\N{MINUS SIGN}": "$-$",
}
GREEK_LETTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
SUPPORTED_CHARACTERS = (
    "ßæÆœŒøØłŁı°±µ€£¥²³¹½§\N{MULTIPLICATION SIGN}\N{EN DASH}\N{EM DASH}\N{RIGHT SINGLE QUOTATION MARK}“”"
)
ACCENT_COMMANDS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc"))


def _escape_character(character: str) -> str:
    """Return LaTeX source for `character`. pdfLaTeX shows the code point of one that it cannot typeset."""
    if character in CHARACTER_ESCAPES or character.isascii() or character in SUPPORTED_CHARACTERS:
        return CHARACTER_ESCAPES.get(character, character)
    if character in GREEK_LETTERS:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name if character.islower() else name.capitalize()}$"
    letter, *marks = list(unicodedata.normalize("NFKD", character))
    if letter.isascii() and not marks:
        return _escape_character(letter)
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in ACCENT_COMMANDS:
        return f"\\{ACCENT_COMMANDS[marks[0]]}{{{letter}}}"
    # XeLaTeX and LuaLaTeX define \Umathcode, and accept the character itself.
    return rf"\ifdefined\Umathcode {character}\else[U+{ord(character):04X}]\fi{{}}"


def _format_value(value: object) -> str:
    """Return a table entry as LaTeX source. A float has three decimals or, below 0.01, two significant digits."""
    if value is None or (isinstance(value, float) and pd.isna(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.3f}"
    single_line = " ".join(escape_control_characters(value).split())
    return "".join(map(_escape_character, single_line))


def format_latex_table(edges: pd.DataFrame) -> str:
    """Return `edges` as a tabular environment.

    To fit a page, it omits `unit`, and also `presence` and `direction` if there are probabilities and effect sizes.
    """
    if "size" in edges:
        edges = edges.drop(columns=["unit", "presence", "direction"] if "p_edge" in edges else "unit")
    source = edges.style.hide().format(_format_value).format_index(_format_value, axis=1).to_latex()
    # LaTeX would parse a leading [ or * as an argument of the preceding line break.
    return re.sub(r"(?m)^([\[*])", r"{}\1", source)
