import numpy as np
import pandas as pd
import pytest

from recausal import discover


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """A hub with a strong, a negative and a weak edge, also saved as table.csv in a temporary working directory.

    The model is linear and Gaussian, so that no direction is identifiable.
    """
    monkeypatch.chdir(tmp_path)
    hub, *noise = np.random.default_rng(0).normal(size=(4, 800))
    columns = {"-up, a<b": 2 * hub + noise[0], "hub": hub, "down": noise[1] - hub, "weak": 0.17 * hub + noise[2]}
    frame = pd.DataFrame(columns)
    frame.to_csv("table.csv", index=False)
    return frame


@pytest.fixture
def special_name_directory(table, tmp_path):
    """The output directory for names with non-ASCII, reserved and control characters."""
    names = ["TNF-α ≤ 5 µg", "降水量", "% done", "bell\x07"]
    output_directory = tmp_path / "result"
    discover(table.set_axis(names, axis=1), exogenous=["降水量"]).save(output_directory)
    return output_directory
