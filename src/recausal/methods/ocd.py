"""Ordinal causal discovery (Ni and Mallick 2022). Each distinct value of a column is a level."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recausal.data.table import Needs
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Capabilities, Estimator
from recausal.runtime.errors import FitError
from recausal.runtime.formatting import format_number
from recausal.search.hill_climbing import run_hill_climbing
from recausal.search.local_score import FitCache, ParentSet, compute_deletion_losses
from recausal.stats.frequency_table import FrequencyTable
from recausal.stats.ordinal_probit import fit_ordinal_probit

MAX_LEVEL_COUNT = 200


class OrdinalBIC:
    """The local BIC score of an ordinal probit regression on categorical parents."""

    def __init__(self, frequency_table: FrequencyTable) -> None:
        self.frequency_table = frequency_table
        self.parameter_penalty = np.log(frequency_table.sample_size) / 2

    def __call__(self, node: int, parents: ParentSet) -> float:
        log_likelihood, parameters = fit_ordinal_probit(self.frequency_table.compute_marginal((node, *parents)))
        return log_likelihood - self.parameter_penalty * len(parameters)


@dataclass(kw_only=True, eq=False)
class OCD(Estimator):
    """Hill climbing on the ordinal BIC score, for at most `most_moves` moves."""

    most_moves: int = 50

    needs: ClassVar[Needs] = Needs("counts", most_columns=100)
    capabilities: ClassVar[Capabilities] = Capabilities(knowledge=True)

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        level_indices = np.column_stack([np.unique(column, return_inverse=True)[1] for column in values.T])
        level_counts = level_indices.max(axis=0) + 1
        if (max_level_count := int(level_counts.max())) > MAX_LEVEL_COUNT:
            raise FitError(
                f"{self.names_[level_counts.argmax()]!r} has {format_number(max_level_count)} distinct values; OCD "
                f"fits a parameter to each and accepts at most {MAX_LEVEL_COUNT}. Bin them, or use `pbscm-likelihood`."
            )
        score = FitCache(OrdinalBIC(FrequencyTable.from_rows(level_indices)))
        dag = run_hill_climbing(score, constraints, self.jobs, self.most_moves)
        return Finding(dag, {"presence": compute_deletion_losses(score, dag)})
