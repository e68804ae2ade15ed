"""The post-nonlinear likelihood as an estimator."""

import math
from dataclasses import dataclass
from typing import ClassVar

from recausal.data.column import ColumnKind
from recausal.data.dataset import Dataset
from recausal.data.table import Needs
from recausal.methods.likelihood.estimator import SingleFamilyEstimator
from recausal.models.scoring.model_score import ScoringModel
from recausal.models.scoring.single_family import build_post_nonlinear_scores
from recausal.runtime.thread_pool import ParallelMap


@dataclass(kw_only=True, eq=False)
class PostNonlinearLikelihood(SingleFamilyEstimator):
    """`pnl-likelihood`: each continuous variable is a monotone function of a predictor plus noise."""

    # Wider than for counts: each direction fits separate functions and noise, which moves the score by a few nats.
    margin: float = math.log(500)

    column_kind: ClassVar[ColumnKind] = "measurement"
    needs: ClassVar[Needs] = Needs("measurements", most_rows=1_000_000, most_columns=300, most_cells=20_000_000)

    def build_scores(self, dataset: Dataset, parallel_map: ParallelMap) -> ScoringModel:
        return build_post_nonlinear_scores(dataset, parallel_map)
