"""Generalised linear models of a discrete column: cumulative link, multinomial and negative binomial."""
