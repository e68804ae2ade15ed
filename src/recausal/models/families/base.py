"""The interface of a family of conditional distributions, and the comparison of several families' fits."""

from collections.abc import Sequence
from functools import reduce
from math import inf, isfinite

import numpy as np

from recausal.models.design.local_fit import EMPTY_INTERACTION_GAINS, LocalFit
from recausal.models.families.fitted_node import FittedNode
from recausal.models.penalties import Penalties
from recausal.search.local_score import ParentSet

NO_TOGGLE_GAINS = np.empty(0)  # for a family that does not screen changes of its parents
REJECTED_FIT = LocalFit(-inf, True, NO_TOGGLE_GAINS, EMPTY_INTERACTION_GAINS)


class Family:
    """A family of distributions of one node given its parents. Each method is a pure function of its arguments.

    All families of one column score the same quantity, constants included: the probability of its values if they are
    discrete or integer, and otherwise their density.
    """

    def supports(self, parents: ParentSet) -> bool:
        """Return whether the family can model the node given `parents`."""
        return True

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        """Return the fit given `parents`, before the parents' penalties.

        `incumbent` is the best log marginal likelihood of the families that were fitted before this one. A family may
        return REJECTED_FIT if it cannot compete with that.
        """
        raise NotImplementedError

    def build_distribution(self, parents: ParentSet) -> FittedNode:
        """Return the fitted distribution given `parents`. A family that only serves as a surrogate has none."""
        raise NotImplementedError

    def get_parent_penalty(self, penalties: Penalties) -> float:
        """Return the penalty of one parent in this family, in nats."""
        return penalties.per_parent


def get_log_marginal_likelihood(fit: LocalFit) -> float:
    """Return the log marginal likelihood of `fit`, or -inf if it is not finite."""
    return fit.log_marginal_likelihood if isfinite(fit.log_marginal_likelihood) else -inf


def offset_log_marginal_likelihood(fit: LocalFit, offset: float) -> LocalFit:
    """Return `fit` with a constant, in nats, added to its log marginal likelihood."""
    return LocalFit(fit.log_marginal_likelihood + offset, fit.converged, fit.toggle_gains, fit.interaction_gains)


def merge_local_fits(fits: Sequence[LocalFit]) -> LocalFit:
    """Return the best of `fits`, with each change of parents credited with its gain in the family that would then win.

    A fit without toggle gains is assumed to have those of the first fit.
    """
    finite_fits = [
        fit
        if fit.toggle_gains.size
        else fits[0]._replace(log_marginal_likelihood=fit.log_marginal_likelihood, converged=fit.converged)
        for fit in fits
        if isfinite(fit.log_marginal_likelihood)
    ]
    if len(finite_fits) < 2:
        return finite_fits[0] if finite_fits else fits[0]
    best_fit = max(finite_fits, key=get_log_marginal_likelihood)
    differences = [fit.log_marginal_likelihood - best_fit.log_marginal_likelihood for fit in finite_fits]
    toggle_gains = [fit.toggle_gains + difference for fit, difference in zip(finite_fits, differences)]
    interaction_gains = [
        fit.interaction_gains + np.array([0, 0, difference]) for fit, difference in zip(finite_fits, differences)
    ]
    return best_fit._replace(
        toggle_gains=reduce(np.fmax, toggle_gains), interaction_gains=np.concatenate(interaction_gains)
    )
