"""A typed column, stored as its distinct values (levels) and one level index per row."""

from collections.abc import Hashable
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

ColumnKind = Literal["measurement", "count", "ordinal", "binary", "category"]

MISSING_LEVEL_INDEX = -1
MAX_DISCRETE_LEVEL_COUNT = 12  # Up to this count, a model can have separate parameters for each level.


class Column(NamedTuple):
    """One variable. The kind `measurement` means continuous, and `category` means unordered categorical."""

    name: Hashable
    kind: ColumnKind
    levels: np.ndarray  # Distinct values in increasing order, of shape (level_count,).
    level_indices: np.ndarray  # Indices into `levels`, or MISSING_LEVEL_INDEX, of shape (row_count,).
    labels: tuple[Hashable, ...] = ()  # One per level; empty for a numeric column.

    @classmethod
    def from_values(cls, name: Hashable, kind: ColumnKind, values: np.ndarray) -> Column:
        """Build a numeric column from `values`, of shape (row_count,), in which NaN is a missing value."""
        missing_mask = np.isnan(values)
        if missing_mask.any():
            observed_column = cls.from_values(name, kind, values[~missing_mask])
            level_indices = np.full(len(values), MISSING_LEVEL_INDEX, np.int32)
            level_indices[~missing_mask] = observed_column.level_indices
            return observed_column._replace(level_indices=level_indices)
        if kind == "count":  # Small non-negative integers need no sorting.
            counts = values.astype(np.int64)
            occurrence_mask = np.bincount(counts) > 0
            level_index_by_count = occurrence_mask.cumsum(dtype=np.int32) - 1
            return cls(name, kind, np.flatnonzero(occurrence_mask).astype(float), level_index_by_count[counts])
        levels, inverse_indices = np.unique(values, return_inverse=True)
        return cls(name, kind, levels, inverse_indices.astype(np.int32))

    @classmethod
    def from_labels(cls, name: Hashable, kind: ColumnKind, column: pd.Series) -> Column:
        """Build a labelled column from `column`.

        Unless `kind` is ordinal, levels are sorted by decreasing frequency, so that renaming labels changes no fit.
        """
        categorical = pd.Categorical(column).remove_unused_categories()
        if kind != "ordinal":
            label_counts = categorical.value_counts().sort_values(ascending=False, kind="stable")
            categorical = categorical.reorder_categories(list(label_counts.index))
        labels = tuple(categorical.categories)
        return cls(name, kind, np.arange(len(labels), dtype=float), categorical.codes.astype(np.int32), labels)

    @property
    def observed_mask(self) -> np.ndarray:
        """Whether each row has a value."""
        return self.level_indices != MISSING_LEVEL_INDEX

    @property
    def is_discrete(self) -> bool:
        """Whether the column is binary or categorical, or a count or ordinal variable with few levels."""
        if self.kind in ("binary", "category"):
            return True
        return self.kind != "measurement" and len(self.levels) <= MAX_DISCRETE_LEVEL_COUNT

    @property
    def values(self) -> np.ndarray:
        """The value of each row, with NaN where it is missing."""
        return np.append(self.levels, np.nan)[self.level_indices]

    @property
    def level_counts(self) -> np.ndarray:
        """The row count of each level."""
        return np.bincount(self.level_indices - MISSING_LEVEL_INDEX, minlength=len(self.levels) + 1)[1:]

    def find_nearest_level_indices(self, values: np.ndarray) -> np.ndarray:
        """Return the index of the level nearest to each of `values`."""
        midpoints = self.levels[:-1] + np.diff(self.levels) / 2
        return np.searchsorted(midpoints, values)

    def format_level(self, level_index: int | np.integer) -> str:
        """Return the label or value at `level_index` as text."""
        label = self.labels[level_index] if self.labels else self.levels[level_index]
        return f"{label:.10g}" if isinstance(label, float) else str(label)

    def select_rows(self, row_selector: np.ndarray | slice) -> Column:
        """Return the rows selected by a mask, index array or slice. All levels are kept."""
        return self._replace(level_indices=self.level_indices[row_selector])

    def remove_unused_levels(self) -> Column:
        """Return the column without the levels that occur in no row."""
        used_mask = self.level_counts > 0
        index_mapping = np.append(used_mask.cumsum() - 1, MISSING_LEVEL_INDEX).astype(np.int32)
        labels = tuple(compress(self.labels, used_mask))
        return Column(self.name, self.kind, self.levels[used_mask], index_mapping[self.level_indices], labels)
