import numpy as np
import pytest

from recausal.datasets.generators.mixed import inject_missing_values
from recausal.graph.knowledge import Constraints
from recausal.graph.mixed_graph import build_adjacency_from_parents
from recausal.methods.auto.edge_validation import EdgeLosses, SubsetValidator, ValidatedGraph, combine_edge_losses
from recausal.methods.auto.imputation import impute_from_marginal
from recausal.methods.auto.row_dependence import RowDependence
from recausal.search.order_search import SearchResult
from tests.methods.auto.tables import encode_continuous_dataset, generate_chain

pytestmark = pytest.mark.xdist_group("auto")

CHAIN_DAG = build_adjacency_from_parents([[], [0], [1]])


def build_loss_matrix(dag, edge_losses):
    """Return `edge_losses` at the edges of `dag` in row-major order, and NaN elsewhere."""
    matrix = np.full(dag.shape, np.nan)
    matrix[dag] = edge_losses
    return matrix


def build_losses(dag, deletion, reversal):
    return EdgeLosses(build_loss_matrix(dag, deletion), build_loss_matrix(dag, reversal))


@pytest.fixture
def chain_graph():
    losses = build_losses(CHAIN_DAG, deletion=[30, 40], reversal=[10, 20])
    absence_loss = build_loss_matrix(CHAIN_DAG, [25, 5])
    return ValidatedGraph.from_search_result(SearchResult(CHAIN_DAG, *losses, absence_loss, {}, [], []))


def test_observed_rows_remove_false_edge_and_correct_reversed_edge():
    rng = np.random.default_rng(1)
    dataset = encode_continuous_dataset(inject_missing_values(generate_chain(distribution="uniform"), 0.2, False, rng))
    imputed_dataset = dataset.replace_columns(impute_from_marginal(column, rng) for column in dataset.columns)
    incorrect_dag = build_adjacency_from_parents([[1], [], [0, 1]])
    build_subsets = RowDependence(dataset).build_validation_subsets
    validator = SubsetValidator(build_subsets, Constraints.create_unconstrained(3), map)

    dag, scores_by_edge = validator.correct_graph(imputed_dataset, incorrect_dag)

    np.testing.assert_array_equal(dag, CHAIN_DAG)
    assert min(map(min, scores_by_edge.values())) > 20


def test_added_losses_leave_earlier_losses_and_original_graph_unchanged(chain_graph):
    losses = build_losses(CHAIN_DAG, deletion=[1, 2], reversal=[3, 4])

    graph = chain_graph.add_losses("validator", CHAIN_DAG, losses)

    assert graph.losses["validator"] is losses
    assert graph.losses["search"].deletion_loss[CHAIN_DAG].tolist() == [30, 40]
    assert list(chain_graph.losses) == ["search"]


def test_losses_under_existing_name_are_rejected(chain_graph):
    with pytest.raises(ValueError, match="'search'"):
        chain_graph.add_losses("search", CHAIN_DAG, build_losses(CHAIN_DAG, deletion=[1, 2], reversal=[3, 4]))


def test_combined_loss_is_minimum_over_validators_and_not_negative(chain_graph):
    losses = build_losses(CHAIN_DAG, deletion=[12, np.inf], reversal=[np.inf, -1])

    result = combine_edge_losses(chain_graph.add_losses("validator", CHAIN_DAG, losses))

    np.testing.assert_array_equal(result.deletion_loss, build_loss_matrix(CHAIN_DAG, [12, 40]))
    np.testing.assert_array_equal(result.reversal_loss, build_loss_matrix(CHAIN_DAG, [10, 0]))
    np.testing.assert_array_equal(result.absence_loss, build_loss_matrix(CHAIN_DAG, [12, 5]))


def test_reversed_edge_has_zero_reversal_loss_and_removed_edge_has_no_loss(chain_graph):
    corrected_dag = build_adjacency_from_parents([[1], [], []])
    losses = build_losses(corrected_dag, deletion=[50], reversal=[8])

    result = combine_edge_losses(chain_graph.add_losses("validator", corrected_dag, losses))

    np.testing.assert_array_equal(result.dag, corrected_dag)
    np.testing.assert_array_equal(result.deletion_loss, build_loss_matrix(corrected_dag, [30]))
    np.testing.assert_array_equal(result.reversal_loss, build_loss_matrix(corrected_dag, [0]))
    np.testing.assert_array_equal(result.absence_loss, build_loss_matrix(corrected_dag, [25]))
