"""Speed and accuracy benchmarks, with baselines measured in the same run. `make bench ONLY="abpnl pgf"` runs a subset.

A benchmark is a generator of (label, value, target) tuples. `target` is text, and is empty if there is none.
"""
