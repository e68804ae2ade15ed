"""Functions that the tests of effects share."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from recausal import discover

ROW_COUNT = 2000


def draw_noise(variable_count, seed=0, row_count=ROW_COUNT):
    return np.random.default_rng(seed).normal(size=(variable_count, row_count))


def discover_in_order(**columns):
    """Return the discovery result with one tier per column, in the order of the keywords."""
    return discover(pd.DataFrame(columns), tiers=" < ".join(columns))


def get_edge(result, cause, effect):
    return result.edges.set_index(["cause", "effect"]).loc[cause, effect]


def assert_interval_matches_ols(estimate, formula, table, cause_difference=1, tolerance=0.15, **fit_options):
    """Compare with the interval of the first regressor in `formula`. `tolerance` is a fraction of its width."""
    ols_fit = smf.ols(formula, table).fit(**fit_options or {"cov_type": "HC3"})
    expected_low, expected_high = cause_difference * ols_fit.conf_int().iloc[1]
    absolute_tolerance = tolerance * (expected_high - expected_low)
    assert (estimate.low, estimate.high) == pytest.approx((expected_low, expected_high), abs=absolute_tolerance)
