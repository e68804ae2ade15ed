"""The registered families are comparable, and a new family needs only its classes and one registry entry."""

from math import inf

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recausal import discover
from recausal.models.design.local_fit import EMPTY_INTERACTION_GAINS, LocalFit
from recausal.models.families.base import NO_TOGGLE_GAINS, REJECTED_FIT, Family
from recausal.models.families.fitted_node import FittedNode
from recausal.models.penalties import compute_penalties
from recausal.models.scoring.family_registry import FAMILY_REGISTRY, FamilyEntry, Selection
from tests.helpers import get_directed_edges
from tests.models.mixed_tables import ROW_COUNT, build_context

pytestmark = pytest.mark.xdist_group("families")


class UniformDistribution(FittedNode):
    """A node that is uniform between 0 and its only parent."""

    family = "uniform"

    def compute_log_likelihoods(self, values, parent_values):
        return stats.uniform.logpdf(values, scale=parent_values[0])

    def compute_cdf_interval(self, values, parent_values):
        cdf = stats.uniform.cdf(values, scale=parent_values[0])
        return cdf, cdf

    def draw_values(self, parent_values, row_count, rng):
        return rng.uniform(0, parent_values[0])

    def compute_means(self, parent_values, row_count):
        return parent_values[0] / 2

    def describe_parameters(self):
        return [{"parameter": "lower bound", "estimate": 0.0}]


class UniformFamily(Family):
    def __init__(self, context, node):
        self.columns = context.dataset.columns
        self.column = self.columns[node]

    def supports(self, parents):
        return len(parents) == 1 and self.columns[parents[0]].levels[0] > 0

    def fit(self, parents, incumbent=-inf):
        log_likelihood = stats.uniform.logpdf(self.column.values, scale=self.columns[parents[0]].values).sum()
        if log_likelihood <= incumbent:
            return REJECTED_FIT
        return LocalFit(log_likelihood, True, NO_TOGGLE_GAINS, EMPTY_INTERACTION_GAINS)

    def build_distribution(self, parents):
        return UniformDistribution(self.column, [self.columns[parents[0]]], np.nan, True)


class UnpenalisedUniformFamily(UniformFamily):
    def get_parent_penalty(self, penalties):
        return 0.0


@pytest.fixture(scope="module")
def uniform_table():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 0.4, 1000)
    return pd.DataFrame({"x": x, "y": rng.uniform(0, x), "z": rng.normal(size=1000)})


def register_family(monkeypatch, family_type):
    entry = FamilyEntry(lambda column: column.kind == "measurement", family_type, Selection.RESTRICTED)
    monkeypatch.setitem(FAMILY_REGISTRY, "uniform", entry)


def test_new_family_is_selected_and_reported_only_once_it_is_registered(uniform_table, monkeypatch):
    default_estimator = discover(uniform_table).estimator
    register_family(monkeypatch, UniformFamily)

    result = discover(uniform_table)

    nodes = result.estimator.nodes_
    parameters = result.estimator.audit_["parameters"].set_index("variable")
    assert get_directed_edges(result) == {("x", "y")}
    assert [name for name, node in nodes.items() if node.family == "uniform"] == ["y"]
    assert parameters.loc["y", ["family", "parameter"]].tolist() == ["uniform", "lower bound"]
    assert result.estimator.audit_["checks"].set_index("variable").loc["y", "fits"]
    assert nodes["y"].evidence > default_estimator.nodes_["y"].evidence
    assert "uniform" not in {node.family for node in default_estimator.nodes_.values()}
    assert "uniform" not in set(default_estimator.audit_["parameters"]["family"])


def test_family_without_toggle_gains_can_override_parent_penalty(uniform_table, monkeypatch):
    register_family(monkeypatch, UniformFamily)
    penalised_score = discover(uniform_table).estimator.nodes_["y"].evidence
    register_family(monkeypatch, UnpenalisedUniformFamily)

    estimator = discover(uniform_table).estimator

    parent_penalty = compute_penalties(estimator.dataset_.row_count, estimator.dataset_.column_count).per_parent
    assert estimator.nodes_["y"].evidence == pytest.approx(penalised_score + parent_penalty)


def test_families_of_count_column_score_same_probability_up_to_their_penalties():
    y, x = np.random.default_rng(0).poisson(1.5, (2, ROW_COUNT))
    context = build_context(y=y, x=x)
    poisson_log_likelihood = stats.poisson.logpmf(y, y.mean()).sum()
    bic_penalty = np.log(ROW_COUNT) / 2

    def compute_deficit(family_name):
        family = FAMILY_REGISTRY[family_name].create_family(context, 0)
        return poisson_log_likelihood - family.fit(()).log_marginal_likelihood

    assert compute_deficit("negative binomial") == pytest.approx(bic_penalty, abs=1)
    assert compute_deficit("branching") == pytest.approx(bic_penalty, abs=1)
    assert 2 * bic_penalty < compute_deficit("cumulative link") < y.max() * bic_penalty
