"""Signs, direct effects and total effects in a fitted graph, with their confidence intervals."""
