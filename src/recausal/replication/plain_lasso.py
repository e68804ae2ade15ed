"""DirectLiNGAM with plain-lasso pruning, which measures how much its score depends on the pruning step."""

import numpy as np
import pandas as pd
from sklearn.linear_model import lars_path

from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.direct_lingam import DirectLiNGAM
from recausal.stats.scaling import standardise_columns


class PlainLassoLiNGAM(DirectLiNGAM):
    """DirectLiNGAM's order, pruned by an unweighted lasso whose BIC uses the response's variance as noise variance."""

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        audit = super()._fit(values, constraints).audit
        order = pd.Index(self.names_).get_indexer(audit["order"]["variable"])
        values = standardise_columns(values)
        adjacency = np.zeros((len(order), len(order)), bool)
        for order_index, node in enumerate(order[1:], start=1):
            predecessors = order[:order_index]
            predictors = values[:, predecessors]
            response = values[:, node]
            _, _, coefficient_path = lars_path(predictors, response, method="lasso")
            active_mask = np.abs(coefficient_path) > 1e-12
            residuals = response[:, None] - predictors @ coefficient_path
            bic = (residuals**2).sum(axis=0) + np.log(len(response)) * active_mask.sum(axis=0)
            adjacency[predecessors, node] = active_mask[:, bic.argmin()]
        return Finding(adjacency, {}, audit)
