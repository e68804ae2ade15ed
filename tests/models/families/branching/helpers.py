"""An example branching model, and fits of a single node."""

from functools import cache

import numpy as np
import pandas as pd

from recausal import Knowledge, make_estimator
from recausal.datasets.generators.branching import sample_branching_counts
from recausal.models.families.branching.theory import PoissonBranchingModel

EXAMPLE_MODEL = PoissonBranchingModel(
    alpha=np.array([[0, 0, 0.5, 0], [0.6, 0, 0.3, 0.4], [0, 0, 0, 0], [0, 0, 0.7, 0]]),
    mu=np.array([0.3, 0.5, 0.2, 0.4]),
)


@cache
def sample_example_counts():
    return sample_branching_counts(EXAMPLE_MODEL, 400_000, np.random.default_rng(0))


def fit_node(y, x, has_parent=True):
    """Return the fitted branching node of `y`, with `x` as its parent or with no parent."""
    knowledge = Knowledge(required=[["x", "y"]]) if has_parent else Knowledge(forbidden=[["x", "y"]])
    return make_estimator("pbscm-likelihood", knowledge=knowledge).fit(pd.DataFrame({"y": y, "x": x})).nodes_["y"]
