"""The values between which a cause is changed, and the scale on which an outcome is measured."""

from collections.abc import Hashable
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from recausal.data.column import Column
from recausal.effects.regression_adjustment import IntervalEstimate
from recausal.runtime.errors import InputError

MIN_LEVEL_FRACTION = 0.03  # A level with a smaller fraction of the rows is compared only on request.
MAX_INTEGER_MAGNITUDE = 1e15  # Larger whole numbers stay floats, since their last digits are not exact.


def compute_quantiles(column: Column, probabilities: list[float]) -> np.ndarray:
    """Return the lowest level of `column` at which its empirical CDF reaches each of `probabilities`."""
    ranks = np.multiply(probabilities, len(column.level_indices))
    return column.levels[np.searchsorted(column.level_counts.cumsum(), ranks)]


class VariableScale:
    """Converts between a column's original values and its encoded ones, in which a label is its level index."""

    def __init__(self, column: Column, original_values: pd.Series) -> None:
        self.column = column
        self.is_nominal = column.kind == "category" and len(column.levels) > 2
        # The encoded levels, in the order of the original categories.
        self.ordered_levels = column.levels
        if column.labels:
            categories = list(pd.Categorical(original_values).categories)
            self.ordered_levels = column.levels[np.argsort([categories.index(label) for label in column.labels])]

    def decode_value(self, encoded_value: float) -> Hashable:
        """Return the label or number that `encoded_value` stands for. A whole number becomes an int."""
        value = self.column.labels[int(encoded_value)] if self.column.labels else float(encoded_value)
        if isinstance(value, float) and value.is_integer() and abs(value) < MAX_INTEGER_MAGNITUDE:
            return int(value)
        return value

    def encode_value(self, value: object) -> float:
        """Return the encoded form of a label or number, which may be given as text, as on the command line."""
        column = self.column
        number = float(value) if isinstance(value, Real | np.bool_) else pd.to_numeric(str(value), errors="coerce")
        if column.labels:
            parsed_value = {"true": 1.0, "false": 0.0}.get(str(value).lower(), number)
            for level, label in zip(column.levels, column.labels):
                if label in (value, parsed_value) or column.format_level(int(level)) == str(value).strip():
                    return level
        elif not np.isfinite(number) or (column.kind == "count" and (number < 0 or number % 1)):
            domain = "a non-negative integer" if column.kind == "count" else "a finite number"
            raise InputError(f"A value of {column.name!r} must be {domain}; got {value!r}.")
        elif column.kind != "ordinal" or not column.is_discrete or number in column.levels:
            return number
        levels = ", ".join(repr(self.decode_value(level)) for level in self.ordered_levels)
        raise InputError(f"{column.name!r} has no level {value!r}. Its levels are {levels}.")

    def get_frequent_levels(self) -> np.ndarray:
        """Return the levels of a nominal column that reach MIN_LEVEL_FRACTION, at least two, most frequent first."""
        min_row_count = MIN_LEVEL_FRACTION * len(self.column.level_indices)
        frequent_level_count = np.sum(self.column.level_counts >= min_row_count)
        return self.column.levels[: max(frequent_level_count, 2)]

    def compute_default_contrast(self) -> np.ndarray:
        """Return the two encoded values that an effect compares by default.

        These are the two most frequent levels of a nominal column, both levels of a binary one, and otherwise the
        quartiles. If the quartiles are equal, their value is compared with the median of all other values.
        """
        column = self.column
        if self.is_nominal:
            return column.levels[:2]
        if len(column.levels) == 2:
            return self.ordered_levels
        lower_quartile, upper_quartile = compute_quantiles(column, [0.25, 0.75])
        if lower_quartile < upper_quartile:
            return np.array([lower_quartile, upper_quartile])
        other_values = column.select_rows(column.values != lower_quartile)
        return np.sort([lower_quartile, compute_quantiles(other_values, [0.5])[0]])

    def build_grid(self, point_count: int, tail_fraction: float) -> np.ndarray:
        """Return about `point_count` evenly spaced levels, and the default contrast, as encoded values.

        The grid omits `tail_fraction` of the rows at each end. That of a nominal column is its frequent levels.
        """
        if self.is_nominal:
            return self.get_frequent_levels()
        if len(self.column.levels) == 2:
            return self.compute_default_contrast()
        low, high = compute_quantiles(self.column, [tail_fraction, 1 - tail_fraction])
        level_indices = self.column.find_nearest_level_indices(np.linspace(low, high, point_count))
        return np.union1d(self.column.levels[level_indices], self.compute_default_contrast())


class OutcomeMeasure(NamedTuple):
    """The quantity whose mean is estimated: the encoded value of `column`, or the indicator of its `level`."""

    column: Column
    level: float | None

    @classmethod
    def from_scale(cls, scale: VariableScale, level: Hashable | None = None) -> OutcomeMeasure:
        """Return the measure for `level`, by default the most frequent nominal level or the second binary one."""
        column = scale.column
        if level is not None:
            if not column.is_discrete:
                raise InputError(f"`level` needs a discrete outcome, but {column.name!r} is not one; got {level!r}.")
            return cls(column, scale.encode_value(level))
        if scale.is_nominal:
            return cls(column, 0.0)
        return cls(column, scale.compute_default_contrast()[1] if column.kind == "binary" else None)

    def compute_values(self, encoded_values: np.ndarray) -> np.ndarray:
        """Return the measure at each of `encoded_values`."""
        return encoded_values if self.level is None else (encoded_values == self.level).astype(float)

    def clip_interval(self, difference: IntervalEstimate) -> IntervalEstimate:
        """Return `difference`, clipped to [-1, 1] if it is one of probabilities."""
        return difference if self.level is None else IntervalEstimate(*np.clip(difference, -1, 1).tolist())

    def format_unit(self, scale: VariableScale) -> str:
        """Return the measure's name, for text and axis labels."""
        name = self.column.name
        if self.level is not None:
            return f"the probability that {name} is {scale.decode_value(self.level)}"
        return f"the level of {name}" if self.column.labels else str(name)
