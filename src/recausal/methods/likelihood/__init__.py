"""The estimators that maximise a penalised marginal likelihood, with one order search."""
