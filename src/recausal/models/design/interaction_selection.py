"""Forward selection of pairwise interactions between a node's parents, for any family."""

from typing import Protocol, Self

import numpy as np

from recausal.models.design.interaction_screening import MIN_INTERACTION_GAIN
from recausal.runtime.jit import jit_internal


class ExtensibleFit(Protocol):
    """A fitted model to which interactions can be added, implemented as a NamedTuple with `jit_methods`."""

    @property
    def log_marginal_likelihood(self) -> float: ...

    def estimate_interaction_gains(self, candidate_mask: np.ndarray) -> np.ndarray:
        """Return the estimated gain of each pair of parents, below the diagonal and where `candidate_mask` is set."""

    def fit_interaction(self, column_pair: tuple[int, int]) -> Self:
        """Return the refitted model with the interaction of the columns in `column_pair` added."""


@jit_internal
def create_candidate_mask(parents: np.ndarray) -> np.ndarray:
    """Return the `candidate_mask` that includes every pair of `parents`."""
    return np.full((len(parents), len(parents)), True)


@jit_internal
def is_below_screening_threshold(gains: np.ndarray, interaction_penalty: float) -> bool:
    """Return whether all the estimated `gains` are too small to justify fitting an interaction."""
    return gains.max() < max(MIN_INTERACTION_GAIN, interaction_penalty / 2)


@jit_internal
def select_pairwise_interactions[Fit: ExtensibleFit](
    fit: Fit,
    parents: np.ndarray,
    gains: np.ndarray,
    interaction_penalty: float,
    min_improvement: float,
    alternative_margin: float,
) -> tuple[Fit, float]:
    """Add the interaction with the largest estimated gain to `fit`, repeatedly, until one is rejected.

    `gains` are the estimates under `fit` for all pairs of at least two `parents`. An interaction is accepted if the
    log marginal likelihood rises by more than `min_improvement`: the penalty, or 0 if the fit already deducts it.
    `alternative_margin` is the penalised score of a competing model minus that of `fit`, or -inf without one. The
    selection also stops if this margin exceeds the sum of the estimated gains.

    Return the selected fit, and the margin of the competing model over it.
    """
    candidate_mask = create_candidate_mask(parents)
    while not (is_below_screening_threshold(gains, interaction_penalty) or alternative_margin > gains.sum()):
        i, j = divmod(int(gains.argmax()), len(parents))
        candidate_mask[i, j] = False
        extended_fit = fit.fit_interaction((parents[i], parents[j]))
        # The negated comparison also rejects NaN.
        if not extended_fit.log_marginal_likelihood > fit.log_marginal_likelihood + min_improvement:
            break
        alternative_margin -= extended_fit.log_marginal_likelihood - min_improvement - fit.log_marginal_likelihood
        fit = extended_fit
        gains = fit.estimate_interaction_gains(candidate_mask)
    return fit, alternative_margin
