"""An estimated total effect, and its description as text."""

from collections.abc import Hashable
from dataclasses import dataclass

from recausal.effects.formatting import format_estimates, format_values


@dataclass(frozen=True, repr=False)
class Effect:
    """The mean change in one variable when another is set to a second value instead of a first.

    Attributes
    ----------
    cause, effect
        The names of the variable that is set and of the outcome.
    values : tuple
        The cause's first and second value.
    unit : str
        The quantity that changes: the outcome itself, or the probability of one of its levels.
    estimate : float
        The point estimate, or NaN if it depends on the direction of an undirected edge.
    low, high : float
        The 95% confidence interval. It covers the interval of every estimate in `range`.
    range : tuple of float
        The minimum and maximum estimate over the orientations of the undirected edges.
    depends_on : list of pairs of names
        The undirected edges whose direction changes the estimate.
    adjusted_for : list of names
        The adjustment set in the most probable graph.
    notes : list of str
        Warnings, such as of extrapolation beyond the observed range of the cause.
    """

    cause: Hashable
    effect: Hashable
    values: tuple[Hashable, Hashable]
    unit: str
    estimate: float
    low: float
    high: float
    range: tuple[float, float]
    depends_on: list[tuple[Hashable, Hashable]]
    adjusted_for: list[Hashable]
    notes: list[str]

    def __repr__(self) -> str:
        min_estimate, max_estimate, low, high = format_estimates(*self.range, self.low, self.high)
        first_value, second_value = format_values(*self.values)
        contrast = f"Setting {self.cause} to {second_value} instead of {first_value} changes {self.unit}"
        interval = f"95% confidence interval {low} to {high}"
        if self.depends_on:
            edges = ", ".join(f"{cause} -- {neighbour}" for cause, neighbour in self.depends_on)
            lines = [
                f"{contrast} by between {min_estimate} and {max_estimate} ({interval}).",
                f"The estimate depends on the direction of {edges}. State it as prior knowledge for a point estimate.",
            ]
        elif self.low == self.high:
            lines = [f"{contrast} by {min_estimate}."]
        else:
            covariates = ", ".join(map(str, self.adjusted_for)) or "no covariates"
            lines = [f"{contrast} by {min_estimate} ({interval}).", f"The estimate is adjusted for {covariates}."]
        return "\n".join([*lines, *self.notes])
