"""The precision at which estimates and the values of a cause are shown."""

from collections.abc import Hashable
from math import floor, isfinite, log10

from recausal.runtime.formatting import format_number

INTERVAL_WIDTH_DIGIT_COUNT = 2
MIN_VALUE_DIGIT_COUNT = 4
MAX_DIGIT_COUNT = 15  # A float64 preserves every decimal number of this many digits.


def format_estimates(*estimates: float) -> list[str]:
    """Return estimates and their confidence limits as text, rounded at the second digit of their range."""
    width = max(estimates) - min(estimates)
    if not isfinite(width) or not width:
        return list(map(format_number, estimates))
    decimal_count = INTERVAL_WIDTH_DIGIT_COUNT - 1 - floor(log10(width))
    return [format_number(round(estimate, decimal_count), MAX_DIGIT_COUNT) for estimate in estimates]


def _format_value(value: Hashable, significant_digits: int) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return format_number(value, significant_digits)
    return str(value)


def format_values(*values: Hashable) -> list[str]:
    """Return numbers or labels of one variable as text, with enough digits to distinguish them."""
    for significant_digits in range(MIN_VALUE_DIGIT_COUNT, MAX_DIGIT_COUNT + 1):
        texts = [_format_value(value, significant_digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts
