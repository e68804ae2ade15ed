"""An encoded table, with what the likelihood methods need to know about its rows."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recausal.data.column import Column


@dataclass(frozen=True, eq=False)
class Dataset:
    """An immutable sequence of typed columns of equal length.

    Attributes
    ----------
    columns : tuple of Column
        The variables. A node of a graph is an index into them.
    observed_masks : tuple of ndarray of bool, each of shape (row_count,)
        Per column, the rows whose value the user supplied. Imputation leaves these masks unchanged.
    source_row_indices : ndarray of shape (row_count,)
        The index of each row in the user's table.
    group_indices : ndarray of shape (row_count,), optional
        The group of each row, if the user named groups.
    """

    columns: tuple[Column, ...]
    observed_masks: tuple[np.ndarray, ...]
    source_row_indices: np.ndarray
    group_indices: np.ndarray | None = None

    @classmethod
    def from_columns(cls, columns: Iterable[Column], group_indices: np.ndarray | None = None) -> Self:
        """Build a dataset whose rows are in the order of the user's table."""
        columns = tuple(columns)
        observed_masks = tuple(column.observed_mask for column in columns)
        return cls(columns, observed_masks, np.arange(len(observed_masks[0])), group_indices)

    @property
    def row_count(self) -> int:
        return len(self.source_row_indices)

    @property
    def column_count(self) -> int:
        return len(self.columns)

    @property
    def names(self) -> list[Hashable]:
        return [column.name for column in self.columns]

    @property
    def is_complete(self) -> bool:
        """Whether every value was observed."""
        return all(mask.all() for mask in self.observed_masks)

    def select_rows(self, selector: np.ndarray) -> Self:
        """Return the rows that a boolean mask or an index array selects. Columns keep all their levels."""
        return replace(
            self,
            columns=tuple(column.select_rows(selector) for column in self.columns),
            observed_masks=tuple(mask[selector] for mask in self.observed_masks),
            source_row_indices=self.source_row_indices[selector],
            group_indices=None if self.group_indices is None else self.group_indices[selector],
        )

    def select_columns(self, column_indices: Sequence[int]) -> Self:
        """Return the columns at `column_indices`, in that order."""
        return replace(
            self,
            columns=tuple(self.columns[index] for index in column_indices),
            observed_masks=tuple(self.observed_masks[index] for index in column_indices),
        )

    def append_columns(self, columns: Sequence[Column]) -> Self:
        """Return the dataset with `columns` appended."""
        observed_masks = (*self.observed_masks, *(column.observed_mask for column in columns))
        return replace(self, columns=(*self.columns, *columns), observed_masks=observed_masks)

    def replace_columns(self, columns: Iterable[Column]) -> Self:
        """Return the dataset with other values for the same variables and rows, such as imputed ones."""
        return replace(self, columns=tuple(columns))

    def find_non_constant_columns(self, column_indices: Iterable[int], row_mask: np.ndarray) -> list[int]:
        """Return those of `column_indices` whose columns have at least two levels within `row_mask`."""
        return [
            index
            for index in column_indices
            if np.count_nonzero(self.columns[index].select_rows(row_mask).level_counts) > 1
        ]

    def extract_subset(self, column_indices: Sequence[int], row_mask: np.ndarray) -> Self:
        """Return some columns and rows, without unused levels. A column that has two levels left becomes binary."""
        subset = self.select_columns(column_indices).select_rows(row_mask)
        columns = (column.remove_unused_levels() for column in subset.columns)
        return subset.replace_columns(
            column._replace(kind="binary") if len(column.levels) == 2 else column for column in columns
        )
