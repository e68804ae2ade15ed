"""Functions that the tests of the likelihood estimators share."""

import pandas as pd

from recausal import make_estimator


def fit_columns(method, **columns):
    return make_estimator(method).fit(pd.DataFrame(columns))


def format_edges(estimator):
    """Return each edge as "a>b" if it is directed, and otherwise as "a-b" with sorted names."""
    return {
        f"{edge.cause}>{edge.effect}" if edge.directed else "-".join(sorted((edge.cause, edge.effect)))
        for edge in estimator.edges_.itertuples()
    }
