"""The examples in the docstrings of the public API."""

import doctest
import importlib

import pytest

DOCUMENTED_MODULES = ["api", "graph.knowledge", "methods.estimator", "methods.registry", "models.families.fitted_node"]


@pytest.mark.parametrize("module_name", DOCUMENTED_MODULES)
def test_docstring_examples_give_the_shown_output(module_name):
    results = doctest.testmod(importlib.import_module(f"recausal.{module_name}"))

    assert results.attempted > 0
    assert results.failed == 0
