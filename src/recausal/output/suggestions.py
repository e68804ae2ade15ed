"""The reliability of a method's edge directions, and the prior knowledge that would orient more edges."""

import shlex
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import pandas as pd

from recausal.graph.knowledge import format_tiers
from recausal.methods.auto.calibration import MIN_DIRECTION_PROBABILITY, Calibration
from recausal.methods.estimator import Capabilities
from recausal.methods.registry import METHODS
from recausal.runtime.formatting import format_number

MAX_QUESTION_COUNT = 3


def describe_direction_reliability(method: str, capabilities: Capabilities) -> str:
    """Return the measured accuracy of a calibrated method's directions, or a warning for any other method."""
    if not capabilities.calibrated:
        model = f"one model ({METHODS[method].model_description})" if method in METHODS else "the method's model"
        return (
            f"These directions assume {model} and are not calibrated. On real data, such directions are often "
            "reversed. The method `auto` gives each a probability."
        )
    accuracy_counts = Calibration.from_file().direction_accuracy_counts
    simulated_correct_count, simulated_edge_count = accuracy_counts["simulated"]
    real_correct_count, real_edge_count = map(format_number, accuracy_counts["real"])
    return (
        f"An edge is directed if its direction has a probability of at least {MIN_DIRECTION_PROBABILITY:.0%}, or "
        "follows from prior knowledge. Without prior knowledge, the direction was correct for "
        f"{simulated_correct_count / simulated_edge_count:.0%} of the true edges that were directed in misspecified "
        f"simulations, and for {real_correct_count} of {real_edge_count} in real data of known causal order."
    )


class OrderingQuestion(NamedTuple):
    """A question on the order of `column` and its undirected neighbours, each listed on its more probable side."""

    column: Hashable
    predecessors: list[Hashable]
    successors: list[Hashable]

    @property
    def suggested_tiers(self) -> str:
        """The more probable order, as a value for `tiers`."""
        return format_tiers([tier for tier in (self.predecessors, [self.column], self.successors) if tier])

    def __str__(self) -> str:
        *leading_names, last_name = map(repr, self.predecessors + self.successors)
        names = f"{', '.join(leading_names)} and {last_name}" if leading_names else last_name
        edge_text = f"{len(leading_names) + 1} edges" if leading_names else "1 edge"
        return f"Did {self.column!r} come before or after {names}? That orients {edge_text}."


def select_ordering_questions(undirected_edges: pd.DataFrame) -> list[OrderingQuestion]:
    """Return up to MAX_QUESTION_COUNT questions, chosen greedily to cover the most rows of `undirected_edges`."""
    remaining_edges = list(zip(undirected_edges["cause"], undirected_edges["effect"]))
    questions: list[OrderingQuestion] = []
    while remaining_edges and len(questions) < MAX_QUESTION_COUNT:
        degrees = Counter(name for edge in remaining_edges for name in edge)
        column, _ = degrees.most_common(1)[0]
        predecessors = [cause for cause, effect in remaining_edges if effect == column]
        successors = [effect for cause, effect in remaining_edges if cause == column]
        questions.append(OrderingQuestion(column, predecessors, successors))
        remaining_edges = [edge for edge in remaining_edges if column not in edge]
    return questions


def format_rerun_command(questions: list[OrderingQuestion], command: str | None) -> str:
    """Return `command` with the suggested tiers of `questions` or, if it is None, the equivalent Python call."""
    tiers = [question.suggested_tiers for question in questions]
    if command is None:
        return f"discover(..., tiers={tiers!r})"
    return " ".join([command, *(shlex.join(format_option_arguments("--tiers", order)) for order in tiers)])


def format_option_arguments(flag: str, value: object) -> list[str]:
    """Return the arguments that pass `value` to `flag`, joined by "=" if `value` could be parsed as an option."""
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
