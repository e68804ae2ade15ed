from dataclasses import replace

import numpy as np
import pytest

from recausal.graph.mixed_graph import build_adjacency_from_parents
from recausal.methods.auto.imputation import GibbsSampler
from recausal.models.penalties import compute_penalties
from recausal.models.scoring.family_selection import build_mixed_scores
from tests.methods.auto.tables import encode_continuous_dataset, generate_chain

pytestmark = pytest.mark.xdist_group("auto")


def test_gibbs_sweeps_draw_from_distribution_given_parents_and_children():
    table = generate_chain()
    parent_sets = [(), (0,), (1,)]
    rng = np.random.default_rng(1)
    dataset = encode_continuous_dataset(table)
    score = build_mixed_scores(dataset, compute_penalties(*table.shape)).score
    distributions = [score.build_distribution(node, parents) for node, parents in enumerate(parent_sets)]
    sampler = GibbsSampler(distributions, build_adjacency_from_parents(parent_sets), rng)
    a, b, c = dataset.columns
    imputed_dataset = replace(
        dataset,
        columns=(a, b.select_rows(rng.permutation(len(table))), c),
        observed_masks=(a.observed_mask, np.zeros(len(table), bool), c.observed_mask),
    )

    for _ in range(3):
        imputed_dataset = sampler.run_gibbs_sweep(imputed_dataset)

    residuals = imputed_dataset.columns[1].values - (table["a"] + table["c"]) / 2
    assert residuals.mean() == pytest.approx(0, abs=0.06)
    assert residuals.var() == pytest.approx(0.5, rel=0.12)
    np.testing.assert_array_equal(imputed_dataset.columns[0].level_indices, a.level_indices)
