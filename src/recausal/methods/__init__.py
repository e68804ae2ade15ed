"""The causal discovery estimators, their base class and registry, and the bootstrap."""
