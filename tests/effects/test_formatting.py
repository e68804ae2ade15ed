"""The precision of displayed estimates and values."""

import pytest

from recausal.effects.formatting import format_estimates, format_values


@pytest.mark.parametrize(
    ("estimates", "expected"),
    [
        ((-3341.7, -3682.2, -3001.1), ["-3,340", "-3,680", "-3,000"]),
        ((1000.0213, 1000.0112, 1000.0314), ["1,000.021", "1,000.011", "1,000.031"]),
        ((-0.001, -0.52, 0.5), ["0", "-0.5", "0.5"]),
        ((15250.0, 15250.0), ["15,250", "15,250"]),
        ((2.345e-8, 1.234e-8, 3.456e-8), ["2.3e-08", "1.2e-08", "3.5e-08"]),
    ],
)
def test_estimates_are_rounded_at_the_second_digit_of_their_range(estimates, expected):
    assert format_estimates(*estimates) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((11928, 15250.3), ["11,928", "15,250"]),
        ((1000.01, 1000.04), ["1,000.01", "1,000.04"]),
        ((0.123456, 0.123456), ["0.1235", "0.1235"]),
        ((False, True), ["False", "True"]),
        (("north", "south"), ["north", "south"]),
    ],
)
def test_values_get_enough_digits_to_differ_and_labels_are_unchanged(values, expected):
    assert format_values(*values) == expected
