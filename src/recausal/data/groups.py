"""Group labels, which mark dependent rows such as those of one family, patient or site."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recausal.data.column_validation import format_first_location
from recausal.runtime.errors import InputError


def encode_groups(groups: ArrayLike, table: pd.DataFrame) -> np.ndarray:
    """Return a zero-based group index for each row of `table`, given one label per row in `groups`."""
    if np.shape(groups) != (len(table),):
        raise InputError(
            f"`groups` must name one column, or have a label for each of the {len(table):,} rows; "
            f"got shape {np.shape(groups)}."
        )
    labels = pd.Series(np.asarray(groups, object), table.index)
    missing_mask = labels.isna()
    if missing_mask.any():
        location = format_first_location(labels, missing_mask)
        raise InputError(f"The label in `groups` is missing {location}. Provide a label for every row.")
    group_indices, unique_labels = labels.map(str).str.strip().factorize(sort=True)
    if len(unique_labels) < 2:
        raise InputError(f"Every row is in the group {unique_labels[0]!r}; `groups` needs at least 2 distinct labels.")
    return group_indices
