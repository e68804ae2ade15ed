from math import inf, nan

import pytest

from recausal.runtime.formatting import format_names, format_number


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (11_928.4, "11,928"),
        (100, "100"),
        (99.96, "100"),
        (-2.5, "-2.5"),
        (0.015349, "0.0153"),
        (1e-4, "0.0001"),
        (1.234e-5, "1.23e-05"),
        (1e15, "1e+15"),
        (-0.0, "0"),
        (-inf, "-inf"),
        (nan, "nan"),
    ],
)
def test_number_has_three_significant_digits_and_unrounded_integer_part(value, expected):
    assert format_number(value) == expected


def test_significant_digits_parameter_sets_precision():
    assert format_number(1234.5678, significant_digits=6) == "1,234.57"


@pytest.mark.parametrize(("max_name_count", "expected"), [(3, "'a', 2, 'c'"), (2, "'a', 2 and 1 more")])
def test_names_beyond_limit_are_counted(max_name_count, expected):
    assert format_names(["a", 2, "c"], max_name_count) == expected
