import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.weightstats import ttost_ind

from recausal.replication.equivalence_tests import (
    MAX_ROUNDING_ERROR,
    compute_equivalence_margin,
    compute_verdict,
    is_equivalent,
    is_significantly_different,
)
from tests.replication.stubs import create_entry


def create_sample(mean, std, size):
    """Return a sample that has exactly this `mean` and `std`."""
    return mean + std * stats.zscore(np.arange(size), ddof=1)


@pytest.mark.parametrize("mean", [8.8, 8.88, 8.91, 8.95, 11.05, 11.09, 11.12, 11.2])
def test_welch_and_equivalence_tests_match_scipy_and_statsmodels(mean):
    entry = create_entry(ours=mean)
    sample = create_sample(mean, entry.sd, entry.problems)
    published_sample = create_sample(entry.paper, entry.paper_sd, entry.paper_problems)
    rounding_shift = np.sign(mean - entry.paper) * MAX_ROUNDING_ERROR
    margin = 2 - MAX_ROUNDING_ERROR

    welch_p_value = stats.ttest_ind(sample, published_sample + rounding_shift, equal_var=False).pvalue
    equivalence_p_value, *_ = ttost_ind(sample, published_sample, -margin, margin, usevar="unequal")

    assert is_significantly_different(entry) == (welch_p_value < 0.05)
    assert is_equivalent(entry) == (equivalence_p_value < 0.05)


@pytest.mark.parametrize("mean", [12, 12.05, 12.12, 12.2])
def test_single_published_run_is_compared_with_the_prediction_interval(mean):
    entry = create_entry(ours=mean, paper_sd=np.nan, paper_problems=1)
    sample = create_sample(mean, entry.sd, entry.problems)

    expected = stats.ttest_ind(sample, [entry.paper + MAX_ROUNDING_ERROR]).pvalue < 0.05

    assert is_significantly_different(entry) == expected


@pytest.mark.parametrize(
    ("metric", "published_mean", "expected"),
    [("edit_distance", 10, 2), ("edit_distance", 0.01, 0.2), ("f1", 0.9, 0.02)],
)
def test_margin_is_a_fifth_of_the_error_with_a_minimum_for_edge_counts(metric, published_mean, expected):
    assert compute_equivalence_margin(create_entry(metric=metric, paper=published_mean)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, "replicates"),
        ({"failures": 1}, "replicates"),
        ({"sd": 9}, "inconclusive"),
        ({"ours": 5}, "better"),
        ({"ours": 5, "failures": 1}, "inconclusive"),
        ({"ours": 15, "failures": 1}, "worse"),
        ({"ours": 9, "paper_problems": 100}, "replicates"),
        ({"ours": 9, "paper_problems": 100, "failures": 1}, "inconclusive"),
        ({"ours": 0.6, "sd": 0.1, "paper": 0.9, "paper_sd": 0.1, "metric": "f1"}, "worse"),
        ({"ours": 0, "sd": 0, "paper": 0, "paper_sd": 0}, "replicates"),
        ({"ours": 4.6, "sd": 3, "problems": 10, "paper": 0, "paper_problems": 1}, "inconclusive"),
    ],
)
def test_verdict_follows_from_both_tests_and_the_failure_count(overrides, expected):
    assert compute_verdict(create_entry(**overrides)) == expected
