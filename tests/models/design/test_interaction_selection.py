"""Forward selection of interactions, on a stub model with given estimated and actual gains."""

from typing import NamedTuple

import numba
import numpy as np
import pytest

from recausal.models.design.interaction_screening import MIN_INTERACTION_GAIN
from recausal.models.design.interaction_selection import select_pairwise_interactions
from recausal.runtime.jit import jit_methods

pytestmark = pytest.mark.xdist_group("interaction_selection")

PENALTY = 4.0


@jit_methods
class StubFit(NamedTuple):
    """A model of 3 parents, whose log marginal likelihood is the sum of the actual gains of its interactions."""

    estimated_gains: np.ndarray
    actual_gains: np.ndarray
    log_marginal_likelihood: float

    def estimate_interaction_gains(self, candidate_mask):
        return self.estimated_gains * candidate_mask

    def fit_interaction(self, column_pair):
        log_marginal_likelihood = self.log_marginal_likelihood + self.actual_gains[column_pair]
        return StubFit(self.estimated_gains, self.actual_gains, log_marginal_likelihood)


@numba.njit
def run_selection(fit, penalty, min_improvement, alternative_margin):
    return select_pairwise_interactions(
        fit, np.arange(3), fit.estimated_gains, penalty, min_improvement, alternative_margin
    )


def build_gain_matrix(pair_gains):
    gains = np.zeros((3, 3))
    gains[np.tril_indices(3, -1)] = pair_gains
    return gains


def select_interactions(estimated_gains, actual_gains, penalty=PENALTY, min_improvement=PENALTY, margin=-np.inf):
    """Return the total gain of the selected interactions, and the final margin of the competing model."""
    initial_fit = StubFit(build_gain_matrix(estimated_gains), build_gain_matrix(actual_gains), 0.0)
    fit, final_margin = run_selection(initial_fit, penalty, min_improvement, margin)
    return fit.log_marginal_likelihood, final_margin


def test_each_pair_above_the_screening_threshold_is_added_once():
    total_gain, _ = select_interactions(
        estimated_gains=[MIN_INTERACTION_GAIN, 20, MIN_INTERACTION_GAIN - 0.1], actual_gains=[10, 100, 1000]
    )
    assert total_gain == 110


def test_large_penalty_raises_the_screening_threshold_to_half_the_penalty():
    total_gain, _ = select_interactions(estimated_gains=[15, 14, 0], actual_gains=[100, 1000, 0], penalty=30.0)
    assert total_gain == 100


@pytest.mark.parametrize("rejected_gain", [PENALTY, np.nan])
def test_first_rejected_interaction_ends_the_selection(rejected_gain):
    total_gain, _ = select_interactions(estimated_gains=[10, 30, 20], actual_gains=[1000, 100, rejected_gain])
    assert total_gain == 100


def test_zero_min_improvement_accepts_a_gain_below_the_penalty():
    total_gain, _ = select_interactions(estimated_gains=[10, 0, 0], actual_gains=[1, 0, 0], min_improvement=0.0)
    assert total_gain == 1


def test_selection_stops_when_the_alternative_margin_exceeds_the_remaining_estimated_gains():
    total_gain, margin = select_interactions(estimated_gains=[30, 10, 0], actual_gains=[20, 100, 0], margin=35.0)
    assert total_gain == 20
    assert margin == 35 - (20 - PENALTY)
