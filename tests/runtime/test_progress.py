import re
import time
from unittest.mock import Mock

import numpy as np
import pytest

from recausal import discover
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.runtime import progress
from recausal.runtime.progress import display_progress_bar, get_progress_state, track_progress


def test_stage_covers_its_fraction_of_the_remaining_range():
    with display_progress_bar(True):
        with track_progress("first", 0.5), track_progress(fraction=0.5) as inner_stage:
            inner_stage.advance_position(completed_work=1, remaining_work=4)
            assert get_progress_state().position == pytest.approx(0.05)
            assert get_progress_state().description == "first"
        with track_progress("second", 0.5):
            assert get_progress_state().position == 0.5
        assert get_progress_state().position == 0.75


def test_bar_is_displayed_before_any_stage_advances(capsys):
    with display_progress_bar(True):
        deadline = time.monotonic() + 30
        while "0%" not in capsys.readouterr().err:
            assert time.monotonic() < deadline


@pytest.mark.parametrize("method", ["auto", "resit-gp"])
def test_run_displays_one_monotonic_bar_only_if_enabled(method, capsys, monkeypatch):
    tqdm_spy = Mock(wraps=progress.tqdm)
    monkeypatch.setattr(progress, "tqdm", tqdm_spy)
    monkeypatch.setattr(progress, "REFRESH_INTERVAL_SECONDS", 0.002)
    table = generate_variant_problem(np.random.default_rng(0), 8, 1000).data

    discover(table, method, jobs=1, bootstrap=2, progress=True)

    stderr = capsys.readouterr().err
    percentages = [int(digits) for digits in re.findall(r"(\d+)%", stderr)]
    assert tqdm_spy.call_count == 1
    assert percentages == sorted(percentages)
    assert len(set(percentages)) > 5
    assert "Bootstrap" in stderr

    discover(table, method, jobs=1, progress=False)

    assert tqdm_spy.call_count == 1
