"""Loading a user's table, and preparing it for an estimator."""

import hashlib
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from recausal.data.preprocessing import GroupSpec, preprocess_table
from recausal.data.sentinel_values import SentinelSpec
from recausal.data.table import TableLike, to_dataframe
from recausal.methods.estimator import Estimator
from recausal.readers.file_formats import TableReader


def load_table(source: TableLike | str | PathLike[str], reader: TableReader) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return `source` as a DataFrame and, if it is a path, the file's name and SHA-256 checksum."""
    if not isinstance(source, str | PathLike):
        return to_dataframe(source, reader.columns), {}
    path = Path(source)
    frame = reader.read_table(path)
    with path.open("rb") as file:
        return frame, {"file": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def prepare_table(
    table: pd.DataFrame,
    estimator: Estimator,
    groups: GroupSpec,
    missing: SentinelSpec,
    not_missing: SentinelSpec,
    drop_incomplete: bool,
) -> tuple[pd.DataFrame, np.ndarray | None, list[str]]:
    """Return the data for `estimator`, each row's group index, and notes on masked values, dropped rows and groups."""
    validate_variables = partial(estimator.validate_table, drop_incomplete=drop_incomplete)
    data, group_indices, notes = preprocess_table(table, validate_variables, missing, not_missing, groups)
    if dropped_row_count := len(table) - len(data):
        notes.append(f"{dropped_row_count:,} of the {len(table):,} rows were incomplete, and were dropped.")
    if group_indices is not None:
        group_count = len(np.unique(group_indices))
        treatment = "treated as dependent" if estimator.capabilities.groups else "resampled together"
        notes.append(f"The rows come in {group_count:,} groups. Rows of the same group are {treatment}.")
    return data, group_indices, notes


def compute_table_checksum(data: pd.DataFrame) -> str:
    """Return the SHA-256 checksum of the float columns of `data`, row by row, followed by its categorical columns."""
    digest = hashlib.sha256(data.select_dtypes(float).to_numpy().tobytes())
    categorical_data = data.select_dtypes("category")
    if categorical_data.shape[1]:
        digest.update(categorical_data.to_csv(index=False, header=False, lineterminator="\n").encode())
    return digest.hexdigest()
