"""A table with a categorical, a binary and a continuous column."""

import numpy as np
import pandas as pd

from recausal import make_estimator

ROW_COUNT = 300
PAIN_LABELS = ["none", "mild", "very severe"]

_rng = np.random.default_rng(0)
NORMAL_VALUES = _rng.normal(size=ROW_COUNT)
MIXED_TABLE = pd.DataFrame(
    {
        "pain": _rng.choice(PAIN_LABELS, ROW_COUNT),
        "smokes": np.where(NORMAL_VALUES + _rng.normal(size=ROW_COUNT) > 0, "yes", "no"),
        "x": NORMAL_VALUES.round(3),
    }
)
RATINGS = _rng.integers(1, 6, ROW_COUNT)


def validate_for_auto(table, **settings):
    return make_estimator("auto", **settings).validate_table(table)
