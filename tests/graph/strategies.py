"""Hypothesis strategies for graphs."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

NODE_COUNT = 6
# Any boolean matrix without self-loops, so with cycles and undirected edges too.
ADJACENCY_MATRICES = arrays(bool, (NODE_COUNT, NODE_COUNT), fill=st.nothing()).map(
    lambda matrix: matrix & ~np.eye(NODE_COUNT, dtype=bool)
)
