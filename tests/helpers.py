"""Functions that tests of several packages share."""

from pathlib import Path

ROOT = Path(__file__).parents[1]


def get_skeleton(result):
    return {frozenset(pair) for pair in zip(result.edges["cause"], result.edges["effect"])}


def get_directed_edges(result):
    return {(edge.cause, edge.effect) for edge in result.edges.itertuples() if edge.directed}


def find_note(notes, text):
    """Return the only note that contains `text`."""
    matches = [note for note in notes if text in note]
    assert len(matches) == 1, f"Expected one note with {text!r} in {notes}."
    return matches[0]
