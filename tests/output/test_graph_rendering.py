import numpy as np
import pandas as pd
import pytest

from recausal import discover
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.output.graph_layout import compute_layout


def test_result_converts_to_networkx_graph_plot_and_svg():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    z = np.random.default_rng(1).normal(size=500)

    result = discover(pd.DataFrame({"x": x, "y": x + noise, "z": z}))

    assert list(result.to_networkx().edges(data="directed")) == [("x", "y", False), ("y", "x", False)]
    assert [text.get_text() for text in result.plot().texts] == ["x", "y", "z"]
    assert ">z<" in result._repr_svg_()


@pytest.mark.parametrize("seed", range(3))
def test_layout_has_no_overlaps_and_causes_are_above_effects(seed):
    node_count = 30
    adjacency = generate_variant_problem(np.random.default_rng(seed), variables=node_count, rows=10).truth
    names = [f"{i} a rather long name" * (1 + i % 3) for i in range(node_count)]

    layout = compute_layout(adjacency, names)

    distances = np.abs(layout.centres[:, None] - layout.centres)
    min_distances = (layout.sizes[:, None] + layout.sizes) / 2
    separated_mask = (distances > min_distances).any(axis=2)
    assert (separated_mask | np.eye(len(separated_mask), dtype=bool)).all()
    assert adjacency.any()
    assert all(layout.centres[cause, 1] > layout.centres[effect, 1] for cause, effect in np.argwhere(adjacency))
