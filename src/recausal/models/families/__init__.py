"""The families of conditional distributions for one node."""
