"""The notes in which `auto` states how it treated a table."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from recausal.data.column import ColumnKind
from recausal.data.column_kinds import COLUMN_KINDS
from recausal.methods.auto.row_dependence import RowDependence
from recausal.runtime.formatting import format_names

LOW_POWER_ROW_COUNT = 100
LOW_POWER_ROWS_PER_COLUMN = 2


def format_table_notes(frame: pd.DataFrame, kinds: Mapping[Hashable, ColumnKind]) -> list[str]:
    """Return notes on the columns' kinds, on any missing values, and on a small sample."""
    names_by_kind = {kind: [str(name) for name in kinds if kinds[name] == kind] for kind in COLUMN_KINDS}
    notes = [" ".join(f"{kind.capitalize()}: {', '.join(names)}." for kind, names in names_by_kind.items() if names)]
    if missing_counts := [f"{count:,} in {name!r}" for name, count in frame.isna().sum().items() if count]:
        notes.append(
            f"Missing values were imputed, assuming that they are missing at random: {', '.join(missing_counts)}."
        )
    row_count, column_count = frame.shape
    if row_count < max(LOW_POWER_ROW_COUNT, LOW_POWER_ROWS_PER_COLUMN * column_count):
        notes.append(
            f"With {row_count} rows for {column_count} columns, statistical power is low: only strong edges are found."
        )
    return notes


def format_dependence_notes(
    names: Sequence[Hashable], dependence: RowDependence, cluster_indices: np.ndarray | None
) -> list[str]:
    """Return notes on any autocorrelated columns, in the order of `names`, and on any latent clusters."""
    notes = []
    autocorrelated_names = dependence.serial_dependence.autocorrelated_names
    if ordered_names := [name for name in names if name in autocorrelated_names]:
        notes.append(
            f"The rows are autocorrelated in {format_names(ordered_names)}, as in a time series. Edges between these "
            "columns were validated on a thinned sample of the rows. If rows come in groups, name them with `--groups`."
        )
    if cluster_indices is not None:
        notes.append(
            f"The rows form {len(np.unique(cluster_indices))} well-separated clusters, as if unrecorded batches were "
            "pooled. Edges were validated within the clusters, and the data give them no direction. "
            "If you know the batches, add them as a column."
        )
    return notes
