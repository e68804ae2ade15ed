"""One format for the numbers and lists of names that users read."""

from collections.abc import Hashable, Sequence
from math import floor, isfinite, log10

MIN_POSITIONAL_MAGNITUDE = 1e-4
MAX_POSITIONAL_MAGNITUDE = 1e15


def format_number(value: float, significant_digits: int = 3) -> str:
    """Return `value` with thousands separators and no trailing zeros, as in 11,928 and 0.0153.

    The integer part is never rounded to `significant_digits`. Only extreme magnitudes get an exponent.
    """
    if not isfinite(value) or not MIN_POSITIONAL_MAGNITUDE <= abs(value) < MAX_POSITIONAL_MAGNITUDE:
        return f"{value + 0.0:.{significant_digits}g}"  # Adding 0.0 removes the sign of a negative zero.
    decimal_count = max(significant_digits - 1 - floor(log10(abs(value))), 0)
    text = f"{value:,.{decimal_count}f}"
    return text.rstrip("0").rstrip(".") if decimal_count else text


def format_names(names: Sequence[Hashable], max_name_count: int = 10) -> str:
    """Return the first `max_name_count` names, quoted, and the number of any others."""
    suffix = f" and {len(names) - max_name_count} more" if len(names) > max_name_count else ""
    return ", ".join(map(repr, names[:max_name_count])) + suffix
