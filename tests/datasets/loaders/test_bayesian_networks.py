import gzip
import json

import numpy as np
import pandas as pd

from recausal.datasets.registry import create_problem
from tests.datasets.helpers import get_true_edges, write_archive

WEATHER_BIF = """
variable wet {\n  type discrete [ 2 ] { yes, no };\n}
variable sky {\n  type discrete [ 3 ] { clear, None, <dark> };\n}
probability ( wet | sky ) {\n  (clear) 0.0, 1.0;\n  (None) 0.5, 0.5;\n  (<dark>) 0.9, 0.1;\n}
probability ( sky ) {\n  table 0.2, 0.3, 0.5;\n}
"""
GAUSSIAN_NODE_MODELS = {
    "b": {"coefficients": {"(Intercept)": [1], "a": [2]}, "variance": [0.25], "parents": ["a"]},
    "a": {"coefficients": {"(Intercept)": [3]}, "variance": [4], "parents": []},
}


def test_discrete_network_sample_matches_probability_tables(tmp_path):
    members = {"example_models/weather.bif.gz": gzip.compress(WEATHER_BIF.encode())}
    path = write_archive(tmp_path / "networks.whl", members)

    problem = create_problem(np.random.default_rng(0), "network", path=path, name="weather", rows=20_000)

    assert get_true_edges(problem) == {("sky", "wet")}
    joint_frequencies = pd.crosstab(problem.data["sky"], problem.data["wet"], normalize=True)
    np.testing.assert_allclose(joint_frequencies.loc[["clear", "None", "<dark>"], "yes"], [0, 0.15, 0.45], atol=0.01)


def test_gaussian_network_sample_has_implied_means_and_variances(tmp_path):
    members = {"example_models/ecoli70.json": json.dumps({"cpds": GAUSSIAN_NODE_MODELS})}
    path = write_archive(tmp_path / "networks.whl", members)

    problem = create_problem(np.random.default_rng(0), "network", path=path, name="ecoli70", rows=20_000)

    assert get_true_edges(problem) == {("a", "b")}
    np.testing.assert_allclose(problem.data[["a", "b"]].agg(["mean", "var"]), [[3, 7], [4, 16.25]], rtol=0.03)
