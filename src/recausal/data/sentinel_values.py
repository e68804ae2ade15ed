"""Sentinel values, such as -999, that encode missing values: masking declared ones and detecting undeclared ones."""

import re
import shlex
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from recausal.data.column import MAX_DISCRETE_LEVEL_COUNT
from recausal.graph.knowledge import format_unknown_column_error
from recausal.runtime.errors import InputError

MULTI_DIGIT_SENTINEL_PATTERN = re.compile(r"-?(9+\.9+|9+[5-9]|7{2,}|8{2,})")
SINGLE_DIGIT_SENTINELS = {7, 8, 9, *range(-9, 0)}
MIN_REPEAT_COUNT = 3  # A value in fewer rows needs stronger evidence to count as a sentinel.
MIN_SEPARATION_RATIO = 2.5  # The distance from the regular values, relative to their spacing.

# A value for all columns, a collection of specifications, or a mapping from column names to specifications.
type SentinelSpec = str | float | Sequence[SentinelSpec] | Set[SentinelSpec] | Mapping[Hashable, SentinelSpec] | None


class SentinelValue(NamedTuple):
    """A number or word that encodes a missing value."""

    column_name: Hashable | None  # None applies it to every column.
    text: str

    @property
    def numeric_value(self) -> float:
        """The text as a number, or NaN."""
        return pd.to_numeric(self.text.replace(",", ".").replace("−", "-"), errors="coerce")

    def compute_match_mask(self, column: pd.Series) -> np.ndarray:
        """Return whether each row of `column` has this value. Text is compared without case or padding."""
        if self.column_name is not None and str(self.column_name) != str(column.name):
            return np.zeros(len(column), bool)
        if is_numeric_dtype(column):  # The tolerance allows for single precision, in which Stata stores -99.9.
            return np.isclose(column.to_numpy(float, na_value=np.nan), self.numeric_value, rtol=1e-7, atol=0)
        values = column.astype(object)
        text_match_mask = values.map(str).str.strip().str.casefold() == self.text.casefold()
        return ((text_match_mask | (values == self.numeric_value)) & values.notna()).to_numpy(bool)


def parse_sentinel_values(
    spec: SentinelSpec, column_names: list[Hashable], column_name: Hashable | None = None
) -> Iterator[SentinelValue]:
    """Yield the sentinel values in `spec`. Those outside any mapping apply to `column_name`, or else to all columns."""
    if isinstance(spec, Mapping):
        for name, column_spec in spec.items():
            if str(name) not in map(str, column_names):
                raise InputError(f"`missing` or `not_missing`: {format_unknown_column_error(name, column_names)}")
            yield from parse_sentinel_values(column_spec, column_names, name)
    elif isinstance(spec, list | tuple | set):
        for item in spec:
            yield from parse_sentinel_values(item, column_names, column_name)
    elif isinstance(spec, str | Real):
        yield SentinelValue(column_name, str(spec).strip())
    elif spec is not None:
        raise InputError(f"A value in `missing` or `not_missing` must be a number or a string; got {spec!r}.")


def mask_sentinel_values(frame: pd.DataFrame, missing: SentinelSpec) -> tuple[pd.DataFrame, list[str]]:
    """Return `frame` with the values in `missing` replaced by NaN, and a note on each. `frame` is not modified."""
    notes = []
    for sentinel in parse_sentinel_values(missing, list(frame.columns)):
        frame = frame.copy()
        match_descriptions = []
        for column_index, (name, column) in enumerate(frame.items()):
            match_mask = sentinel.compute_match_mask(column)
            if match_mask.any():
                frame.isetitem(column_index, column.mask(match_mask).infer_objects())
                match_descriptions.append(f"{match_mask.sum():,} in {name!r}")
        notes.append(f"{sentinel.text} was read as missing: {', '.join(match_descriptions) or 'no occurrences'}.")
    return frame, notes


def _format_sentinel(value: float) -> str:
    """Return `value` as an argument of `--missing`, and so without thousands separators."""
    return f"{value:.7g}" if value % 1 else f"{value:.0f}"


def _is_multi_digit_sentinel(value: float) -> bool:
    return bool(MULTI_DIGIT_SENTINEL_PATTERN.fullmatch(_format_sentinel(value)))


def _is_conventional_sentinel(value: float) -> bool:
    return _is_multi_digit_sentinel(value) or value in SINGLE_DIGIT_SENTINELS


def _is_separated(candidates: np.ndarray, candidate_row_count: int, regular_levels: np.ndarray) -> bool:
    """Return whether `candidates`, all on one side of the sorted `regular_levels`, are far enough to be sentinels."""
    distance = max(candidates.min() - regular_levels[-1], regular_levels[0] - candidates.max())
    spacings = np.diff(regular_levels)
    is_multi_digit = all(map(_is_multi_digit_sentinel, candidates))
    is_repeated = candidate_row_count >= MIN_REPEAT_COUNT
    if candidates.max() < 0 <= regular_levels[0]:
        spacing = np.median(spacings)
        if len(regular_levels) > MAX_DISCRETE_LEVEL_COUNT:
            spacing = min(spacing, 1)
        return (is_multi_digit or is_repeated) and distance > MIN_SEPARATION_RATIO * spacing
    if is_multi_digit:
        min_distance = np.ptp(regular_levels) / (2 if is_repeated else 1)
        return distance >= min_distance and distance > MIN_SEPARATION_RATIO * spacings.max()
    return is_repeated and 9 in candidates and (spacings == 1).all() and distance > MIN_SEPARATION_RATIO


def _find_sentinel_candidates(column: pd.Series) -> list[float]:
    """Return the extreme values of `column` that are conventional sentinels and are separated from the others."""
    if not (_is_conventional_sentinel(column.min()) or _is_conventional_sentinel(column.max())):
        return []
    levels, level_counts = np.unique(column.dropna(), return_counts=True)
    sentinel_mask = np.zeros(len(levels), bool)
    ascending_order = np.arange(len(levels))
    for scan_order in (ascending_order[::-1], ascending_order):
        for candidate_count, level_index in enumerate(scan_order[:-2], 1):
            if not _is_conventional_sentinel(levels[level_index]):
                break
            candidate_indices = scan_order[:candidate_count]
            candidate_row_count = int(level_counts[candidate_indices].sum())
            other_indices = np.sort(scan_order[candidate_count:])
            regular_levels = levels[other_indices[~sentinel_mask[other_indices]]]
            if len(regular_levels) > 1 and _is_separated(
                levels[candidate_indices], candidate_row_count, regular_levels
            ):
                sentinel_mask[candidate_indices] = True
    return levels[sentinel_mask].tolist()


def _format_sentinel_error(numeric_frame: pd.DataFrame, names_by_sentinel: dict[str, list[Hashable]]) -> str:
    """Return a message that lists the suspected sentinels, with the options that mask or keep them."""
    lines = ["Some values lie far from all others in their column, and look like missing-value codes:"]
    arguments = []
    for text, names in names_by_sentinel.items():
        sentinel = SentinelValue(None, text)
        match_counts = {name: sentinel.compute_match_mask(column).sum() for name, column in numeric_frame.items()}
        lines += [f"  - {name!r} has {text} in {match_counts[name]:,} of its rows." for name in names]
        if np.count_nonzero(list(match_counts.values())) == len(names):
            arguments.append(text)
        else:  # In another column this is a regular value, which must not be masked.
            arguments += [shlex.quote(f"{name}={text}") for name in names]
    missing_options = " ".join(f"--missing {argument}" for argument in arguments)
    not_missing_options = " ".join(f"--not-missing {argument}" for argument in arguments)
    lines.append(f"If they are, add {missing_options}. To keep them as numbers, add {not_missing_options}.")
    lines.append("In Python, these options are `missing` and `not_missing`.")
    return "\n".join(lines)


def validate_no_sentinel_values(frame: pd.DataFrame, not_missing: SentinelSpec, column_names: list[Hashable]) -> None:
    """Raise an InputError if `frame` has suspected sentinels that are not in `not_missing`.

    `column_names` are the names that `not_missing` may refer to.
    """
    numeric_frame = frame.select_dtypes(float)
    exemptions = list(parse_sentinel_values(not_missing, column_names))
    names_by_sentinel: dict[str, list[Hashable]] = {}
    for name, column in numeric_frame.items():
        for value in _find_sentinel_candidates(column):
            candidate = pd.Series([value], name=name)
            if not any(exemption.compute_match_mask(candidate).any() for exemption in exemptions):
                names_by_sentinel.setdefault(_format_sentinel(value), []).append(name)
    if names_by_sentinel:
        raise InputError(_format_sentinel_error(numeric_frame, names_by_sentinel))
