"""The summary of one node's fit that every family returns for scoring."""

from typing import NamedTuple

import numpy as np

EMPTY_INTERACTION_GAINS = np.empty((0, 3))


class LocalFit(NamedTuple):
    """A log marginal likelihood and its estimated changes with other parents, in nats and without parent penalties."""

    log_marginal_likelihood: float
    converged: bool
    toggle_gains: np.ndarray  # shape (columns,): the gain from adding each non-parent, or removing each parent
    interaction_gains: np.ndarray  # shape (pairs, 3): two column indices, and the gain from adding their interaction
