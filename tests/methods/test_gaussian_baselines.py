from importlib import import_module

import numpy as np
import pytest
from causallearn.utils import GESUtils

from recausal import make_estimator
from recausal.methods.gaussian_baselines import is_every_path_blocked
from tests.methods.case_studies import fit_case_study


@pytest.mark.parametrize("method", ["pc", "ges"])
def test_edge_marks_convert_to_directed_and_undirected_edges(method):
    assert fit_case_study(method, [[1, 3], [2, 3], [4, 5]]) == {"x1>x3", "x2>x3", "x4-x5"}


def test_path_blocking_matches_causal_learn():
    rng = np.random.default_rng(0)
    result_pairs = set()
    for _ in range(300):
        successors = {node: set(np.flatnonzero(rng.random(7) < 0.3)) - {node} for node in range(7)}
        blocking_nodes = {node for node in range(2, 7) if rng.random() < 0.4}
        arguments = (0, 1, blocking_nodes, successors)
        result_pairs.add((is_every_path_blocked(*arguments), bool(GESUtils.insert_vc2_fast(*arguments))))
    assert result_pairs == {(True, True), (False, False)}


def test_ges_uses_fast_path_check_and_never_modifies_causal_learn(monkeypatch):
    shared_module = import_module("causallearn.search.ScoreBased.GES")
    shared_functions_during_fit = set()

    def record_shared_function(*arguments):
        shared_functions_during_fit.add(shared_module.insert_vc2_fast)
        return is_every_path_blocked(*arguments)

    private_module = import_module("recausal.methods.gaussian_baselines")._private_ges_module
    assert private_module.insert_vc2_fast is is_every_path_blocked
    monkeypatch.setattr(private_module, "insert_vc2_fast", record_shared_function)
    values = np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1)

    make_estimator("ges").fit(values)

    assert shared_functions_during_fit == {GESUtils.insert_vc2_fast}
    assert shared_module.insert_vc2_fast is GESUtils.insert_vc2_fast
    assert GESUtils.insert_vc2_fast.__module__ == GESUtils.__name__
