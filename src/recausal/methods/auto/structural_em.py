"""Structural EM (Friedman 1998) with stochastic imputation. Each round's graph is validated on the observed values."""

import numpy as np

from recausal.data.dataset import Dataset
from recausal.graph.knowledge import Constraints
from recausal.methods.auto.edge_validation import EdgeLosses, EdgeValidator, SubsetValidator, ValidatedGraph
from recausal.methods.auto.imputation import GibbsSampler, impute_by_chained_equations
from recausal.methods.auto.row_dependence import RowDependence
from recausal.methods.likelihood.preparation import SearchProblem
from recausal.models.penalties import Penalties
from recausal.models.scoring.family_selection import build_mixed_scores
from recausal.models.scoring.model_score import ScoringModel, search_graph
from recausal.runtime.progress import track_progress
from recausal.runtime.seeds import create_rng
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import get_parent_sets
from recausal.search.order_search import SearchSettings

SEARCH_ROUND_COUNT = 3  # The last round starts from the previous graph, and the others from the surrogate search.
GIBBS_SWEEPS_PER_ROUND = 2  # Each uses models that were fitted to the previous imputation.


class ObservedFractionValidator:
    """Scales each edge's likelihood gain by the fraction of rows in which both its ends were observed.

    Imputed values repeat the random patterns of the observed ones, and so would inflate the gain.
    """

    def __init__(self, constraints: Constraints, penalties: Penalties) -> None:
        self.constraints = constraints
        self.parent_penalty = penalties.per_parent

    def validate_edges(self, dataset: Dataset, graph: ValidatedGraph) -> ValidatedGraph:
        """Return `graph` without the edges whose scaled gain is below the parent penalty, with the scaled losses."""
        observed = np.array(dataset.observed_masks, np.float32)
        observed_fractions = (observed @ observed.T).astype(float) / dataset.row_count
        result = graph.search_result
        deletion_loss = (result.deletion_loss + self.parent_penalty) * observed_fractions - self.parent_penalty
        reversal_loss = result.reversal_loss * np.maximum(observed_fractions, 1e-9)  # inf * 0 would be NaN.
        dag = graph.dag & ((deletion_loss >= 0) | self.constraints.required)
        return graph.add_losses("observed fraction", dag, EdgeLosses(deletion_loss, reversal_loss))


def _update_imputations(
    model: ScoringModel, dag: np.ndarray, rng: np.random.Generator, parallel_map: ParallelMap
) -> ScoringModel:
    """Run one Gibbs sweep under `dag`, and return the scores of the new imputation."""
    distributions = list(
        parallel_map(lambda key: model.score.build_distribution(*key), enumerate(get_parent_sets(dag)))
    )
    dataset = GibbsSampler(distributions, dag, rng).run_gibbs_sweep(model.dataset)
    return build_mixed_scores(dataset, model.score.penalties, parallel_map)


def run_structural_em(
    problem: SearchProblem,
    penalties: Penalties,
    dependence: RowDependence,
    settings: SearchSettings,
    parallel_map: ParallelMap,
) -> tuple[ScoringModel, ValidatedGraph]:
    """Return the scores of the last imputation, and the last round's validated graph."""
    rng = create_rng(settings.seed, "gaps")
    validators: list[EdgeValidator] = [
        ObservedFractionValidator(problem.constraints, penalties),
        SubsetValidator(dependence.build_validation_subsets, problem.constraints, parallel_map),
    ]
    with track_progress("Imputing missing values", 0.1):
        dataset = impute_by_chained_equations(problem.dataset, penalties, rng, parallel_map)
        model = build_mixed_scores(dataset, penalties, parallel_map)
    initial_graph = None
    for remaining_round_count in range(SEARCH_ROUND_COUNT, 0, -1):
        with track_progress("Searching", 0.6 / remaining_round_count):
            result = search_graph(
                model._replace(initial_graph=initial_graph), problem.constraints, settings, parallel_map
            )
        with track_progress("Validating edges on the observed values", 0.3 / remaining_round_count):
            graph = ValidatedGraph.from_search_result(result)
            for validator in validators:
                graph = validator.validate_edges(model.dataset, graph)
        for _ in range(GIBBS_SWEEPS_PER_ROUND if remaining_round_count > 1 else 0):
            with track_progress("Imputing missing values", 0.04):
                model = _update_imputations(model, graph.dag, rng, parallel_map)
        initial_graph = graph.dag if remaining_round_count == 2 else None
    return model, graph
