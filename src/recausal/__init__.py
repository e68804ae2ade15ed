"""Causal discovery with post-nonlinear and Poisson branching models."""

# Lazy, so that `recausal --help` does not load pandas.
lazy from recausal.api import Discovery, discover
lazy from recausal.graph.knowledge import Knowledge
lazy from recausal.methods.registry import make_estimator
lazy from recausal.runtime.errors import InputError

__all__ = ["Discovery", "InputError", "Knowledge", "discover", "make_estimator"]
