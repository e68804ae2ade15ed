"""The Poisson branching likelihood as an estimator."""

import math
from dataclasses import dataclass
from typing import ClassVar

from recausal.data.column import ColumnKind
from recausal.data.dataset import Dataset
from recausal.data.table import Needs
from recausal.methods.likelihood.estimator import SingleFamilyEstimator
from recausal.models.scoring.model_score import ScoringModel
from recausal.models.scoring.single_family import build_branching_scores
from recausal.runtime.thread_pool import ParallelMap


@dataclass(kw_only=True, eq=False)
class BranchingLikelihood(SingleFamilyEstimator):
    """`pbscm-likelihood`: each count is the sum of its parents' thinned counts and noise."""

    margin: float = math.log(20)

    column_kind: ClassVar[ColumnKind] = "count"
    needs: ClassVar[Needs] = Needs("counts", most_columns=300, most_cells=50_000_000)

    def build_scores(self, dataset: Dataset, parallel_map: ParallelMap) -> ScoringModel:
        return build_branching_scores(dataset)
