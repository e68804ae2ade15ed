"""The simulated table for the tests of RESIT's regression models."""

import numpy as np

from recausal.stats.scaling import standardise_columns

CAUSES = [0, 1]
EFFECT = 2


def simulate_regression(mean_function, row_count=500):
    """Return a standardised table of two causes and their effect, and the effect's noise on the same scale."""
    rng = np.random.default_rng(0)
    causes = rng.uniform(-2, 2, (row_count, 2))
    noise = rng.normal(0, 0.3, row_count)
    effect = mean_function(*causes.T) + noise
    return standardise_columns(np.column_stack([causes, effect])), noise / effect.std()
