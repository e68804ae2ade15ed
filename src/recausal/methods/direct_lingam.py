"""DirectLiNGAM (Shimizu et al. 2011), from causal-learn."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from causallearn.search.FCMBased import lingam

from recausal.data.table import Needs
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Estimator
from recausal.stats.scaling import standardise_columns


@dataclass(kw_only=True, eq=False)
class DirectLiNGAM(Estimator):
    """Ordering by pairwise likelihood ratios, then pruning by the adaptive lasso. Coefficients are standardised."""

    needs: ClassVar[Needs] = Needs("measurements")

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        model = lingam.DirectLiNGAM()
        model.fit(standardise_columns(values))
        coefficients = model.adjacency_matrix_.T
        order = pd.DataFrame({"variable": [self.names_[node] for node in model.causal_order_]})
        return Finding(coefficients != 0, {"coefficient": coefficients}, {"order": order})
