"""The interface of a node's fitted conditional distribution, which all families share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recausal.data.column import Column
from recausal.data.column_validation import describe_invalid_counts
from recausal.runtime.errors import InputError

MAX_SUMMARY_ROW_COUNT = 4000


def select_summary_values(column: Column) -> np.ndarray:
    """Return a subsample of `column` for the standard deviations of fitted terms. Its rows are already shuffled."""
    return column.select_rows(slice(MAX_SUMMARY_ROW_COUNT)).values


class FittedNode:
    """The fitted conditional distribution of one variable given its parents.

    Attributes
    ----------
    name, parents
        The names of the variable and of its parents.
    family : str
        The name of the model family.
    evidence : float
        The log marginal likelihood of the variable's values, minus the complexity penalty of its parents, in nats.
    converged : bool
        Whether the optimiser converged.

    Examples
    --------
    >>> import numpy as np, pandas as pd, recausal
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(0, 10, 1000)
    >>> table = pd.DataFrame({"dose": dose, "response": 2 * dose + rng.uniform(-3, 3, 1000)})
    >>> node = recausal.discover(table).estimator.nodes_["response"]
    >>> node.cdf(pd.DataFrame({"dose": [5, 5], "response": [5, 15]})).round(2)
    array([0., 1.])
    >>> round(node.sample(pd.DataFrame({"dose": [5] * 1000}), rng).mean())
    10
    """

    family: str

    def __init__(self, column: Column, parent_columns: Sequence[Column], evidence: float, converged: bool) -> None:
        self.column = column
        self.parent_columns = parent_columns
        self.evidence = evidence
        self.converged = converged
        self.name = column.name
        self.parents = [parent_column.name for parent_column in parent_columns]

    def logpdf(self, table: pd.DataFrame) -> np.ndarray:
        """Return the conditional log-likelihood of each row of `table`.

        Parameters
        ----------
        table : DataFrame
            Must have a column for the variable and for each of its parents.

        Returns
        -------
        ndarray of shape (len(table),)
            The log density in the variable's units or, if the variable is discrete, the log probability.
        """
        values, *parent_values = self._extract_values(table, [self.column, *self.parent_columns])
        return self.compute_log_likelihoods(values, parent_values)

    def cdf(self, table: pd.DataFrame) -> np.ndarray:
        """Return the conditional cumulative distribution function at each row of `table`.

        Parameters
        ----------
        table : DataFrame
            Must have a column for the variable and for each of its parents.

        Returns
        -------
        ndarray of shape (len(table),)
            The probability of a value less than or equal to the row's. Unordered labels are ranked as in
            `column.labels`.
        """
        values, *parent_values = self._extract_values(table, [self.column, *self.parent_columns])
        _, upper_cdf = self.compute_cdf_interval(values, parent_values)
        return upper_cdf

    def sample(self, table: pd.DataFrame, rng: np.random.Generator | int | None = None) -> np.ndarray:
        """Draw one value of the variable for each row of `table`.

        Parameters
        ----------
        table : DataFrame
            Must have a column for each parent.
        rng : Generator or int, optional
            A random number generator, or a seed for one.

        Returns
        -------
        ndarray of shape (len(table),)
            The sampled values, as labels if the variable has labels.
        """
        parent_values = self._extract_values(table, self.parent_columns)
        samples = self.draw_values(parent_values, len(table), np.random.default_rng(rng))
        if not self.column.labels:
            return samples
        return pd.Index(self.column.labels).to_numpy()[self.column.find_nearest_level_indices(samples)]

    def compute_integral_transform(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray], uniform_draws: np.ndarray
    ) -> np.ndarray:
        """Return the probability integral transform of `values`, which is uniform if the model is correct.

        `uniform_draws`, one per row, randomise the transform within each point mass.
        """
        lower_cdf, upper_cdf = self.compute_cdf_interval(values, parent_values)
        return np.clip(lower_cdf + uniform_draws * (upper_cdf - lower_cdf), 0, 1)

    def _extract_values(self, table: pd.DataFrame, columns: Sequence[Column]) -> list[np.ndarray]:
        """Return the validated values that `table` has for each of `columns`."""
        for column in columns:
            if column.name not in table:
                raise InputError(f"`table` has no column {column.name!r}, which the model of {self.name!r} requires.")
        return [self._validate_values(column, table[column.name]) for column in columns]

    def _validate_values(self, column: Column, series: pd.Series) -> np.ndarray:
        """Return `series` as floats, with labels encoded as levels. Raise `InputError` for an invalid value."""
        if column.labels:
            levels = series.astype(object).map(dict(zip(column.labels, column.levels))).to_numpy(float)
            if np.isnan(levels).any():
                unknown_label = series[np.isnan(levels)].iloc[0]
                known_labels = ", ".join(map(repr, column.labels))
                raise InputError(f"{column.name!r} has no level {unknown_label!r}. Its levels are {known_labels}.")
            return levels
        values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
        invalid_mask = ~np.isfinite(values)
        if invalid_mask.any():
            invalid_value = series[invalid_mask].tolist()[0]
            raise InputError(f"{column.name!r} must have a finite number in every row; got {invalid_value!r}.")
        if self._is_count_required(column) and (error_message := describe_invalid_counts(pd.Series(values))):
            raise InputError(f"{column.name!r} {error_message}.")
        return values

    def _is_count_required(self, column: Column) -> bool:
        """Return whether the model is defined only for non-negative integer values of `column`."""
        return column is self.column and column.kind == "count"

    def compute_log_likelihoods(self, values: np.ndarray, parent_values: Sequence[np.ndarray]) -> np.ndarray:
        """Return the log density or log probability of each of `values`. `parent_values` has one array per parent."""
        raise NotImplementedError

    def compute_cdf_interval(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return P(Y < y) and P(Y <= y) for each y in `values`, given `parent_values`."""
        raise NotImplementedError

    def draw_values(self, parent_values: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw one numeric value for each of the `row_count` rows of `parent_values`."""
        raise NotImplementedError

    def compute_means(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return the conditional mean for each of the `row_count` rows of `parent_values`."""
        raise NotImplementedError

    def describe_parameters(self) -> list[dict]:
        """Return one record per parameter for the audit, with at least the keys `parameter` and `estimate`."""
        raise NotImplementedError
