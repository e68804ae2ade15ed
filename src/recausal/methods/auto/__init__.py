"""`auto`: the likelihood search with a family per column, imputation, edge validation and calibration."""
