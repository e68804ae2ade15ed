"""Stubs of a compared table entry and of a run."""

from types import SimpleNamespace

import pandas as pd

DEFAULT_ENTRY = {
    "exhibit": "pnl-table-1",
    "experiment": "pnl-4",
    "setting": "linear",
    "method": "abpnl",
    "metric": "edit_distance",
    "ours": 10.0,
    "sd": 1.0,
    "problems": 30,
    "paper": 10.0,
    "paper_sd": 1.5,
    "paper_problems": 10,
    "failures": 0,
}


def create_entry(**overrides):
    return SimpleNamespace(**DEFAULT_ENTRY | overrides)


def create_run(scores_by_method):
    """Return a run that has the same scores in every experiment and setting."""
    return SimpleNamespace(cell=lambda experiment, setting, method: pd.DataFrame(scores_by_method[method]))
