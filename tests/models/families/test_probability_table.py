import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from recausal.models.families.probability_table import ProbabilityTableFamily, optimise_concentration
from tests.models.mixed_tables import ROW_COUNT, build_score

pytestmark = pytest.mark.xdist_group("families")


def test_log_marginal_likelihood_matches_scipy_dirichlet_multinomial_and_is_maximal():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=400)
    y = (x + rng.binomial(2, 0.2, 400)) % 3
    level_proportions = np.bincount(y) / 400
    counts = pd.crosstab(x, y).to_numpy()
    log_multinomial_coefficient = special.gammaln(counts.sum(axis=1) + 1).sum() - special.gammaln(counts + 1).sum()

    def compute_reference_likelihood(concentration):
        terms = stats.dirichlet_multinomial.logpmf(counts, concentration * level_proportions, counts.sum(axis=1))
        return terms.sum() - log_multinomial_coefficient

    concentration, log_marginal_likelihood = optimise_concentration(
        np.column_stack([y, x]).astype(np.int32), np.ones(400), np.arange(2), level_proportions
    )

    assert log_marginal_likelihood == pytest.approx(compute_reference_likelihood(concentration))
    assert log_marginal_likelihood > compute_reference_likelihood(concentration / 2)
    assert log_marginal_likelihood > compute_reference_likelihood(2 * concentration)


def test_probability_table_is_selected_for_interacting_discrete_parents():
    rng = np.random.default_rng(0)
    a, b = rng.integers(6, size=(2, ROW_COUNT))
    modal_levels = rng.integers(4, size=(6, 6))[a, b]
    y = np.where(rng.random(ROW_COUNT) < 0.8, modal_levels, rng.integers(4, size=ROW_COUNT))
    table = pd.DataFrame({"y": y, "a": a, "b": b})
    score = build_score(dict.fromkeys(table, "category"), **table)

    node = score.build_distribution(0, (1, 2))

    assert node.family == "full table"
    assert np.exp(node.logpdf(table.assign(y=modal_levels))).mean() == pytest.approx(0.85, abs=0.03)
    (family,) = (family for family in score.get_families(0, ()) if isinstance(family, ProbabilityTableFamily))
    assert not family.supports(())
