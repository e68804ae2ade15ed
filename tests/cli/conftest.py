import numpy as np
import pytest

from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """A temporary working directory with table.csv, which has 400 rows and the columns x1, x2 and x3."""
    monkeypatch.chdir(tmp_path)
    problem = generate_variant_problem(np.random.default_rng(0), variables=3, rows=400)
    problem.data.to_csv("table.csv", index=False)
