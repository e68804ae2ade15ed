"""Exceptions whose messages are shown to users."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from numbers import Integral

INTERRUPTED_MESSAGE = "\nrecausal: interrupted. No files were written."


class InputError(ValueError):
    """The input is invalid. The message names the cause and the remedy."""


class TableError(InputError):
    """Columns failed validation. `columns` and `drop_incomplete` are option values that make the table valid."""

    def __init__(self, message: str, columns: Sequence[Hashable] | None = None, drop_incomplete: bool = False) -> None:
        super().__init__(message)
        self.columns = columns
        self.drop_incomplete = drop_incomplete


class FitError(InputError):
    """The table is valid, but the method cannot fit it."""


class OutOfMemoryError(InputError, MemoryError):
    """The table is within the method's limits, but too large for the available memory."""


@contextmanager
def convert_fit_errors(*error_types: type[Exception]) -> Iterator[None]:
    """Re-raise `error_types` from third-party code as `FitError`. An `InputError` propagates unchanged."""
    try:
        yield
    except error_types as error:
        if isinstance(error, InputError):
            raise
        raise FitError(f"{type(error).__name__}: {error}") from error


@contextmanager
def convert_memory_errors() -> Iterator[None]:
    """Re-raise `MemoryError` as `OutOfMemoryError`."""
    try:
        yield
    except MemoryError:
        raise OutOfMemoryError(
            "The machine ran out of memory. Use a random sample of the rows, fewer columns, or fewer jobs."
        ) from None


def validate_integer(name: str, value: object, min_value: int, max_value: float = inf) -> None:
    """Raise `InputError` unless `value`, of the parameter `name`, is an integer in [`min_value`, `max_value`]."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not min_value <= int(value) <= max_value:
        bounds = f"from {min_value} to {max_value:,}" if max_value < inf else f"of at least {min_value}"
        raise InputError(f"`{name}` must be an integer {bounds}; got {value!r}.")
