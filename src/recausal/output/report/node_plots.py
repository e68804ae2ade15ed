"""The report's plots for one variable: its direct response to each parent, in original units, and its residuals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import special

from recausal.effects.contrasts import OutcomeMeasure, VariableScale
from recausal.effects.direct import estimate_edge_curve
from recausal.effects.fitted_graph import FittedGraph
from recausal.effects.regression_adjustment import ResponseCurve
from recausal.output.graph_layout import wrap_label
from recausal.output.graph_plot import render_figure
from recausal.output.style import BLUE, DARK_GREY, GREEN, GREY, ORANGE, RED, use_project_style
from recausal.runtime.errors import InputError

MAX_SCATTER_POINT_COUNT = 600
CURVE_POINT_COUNT = 15
CURVE_TAIL_FRACTION = 0.01  # This fraction of the rows lies beyond each end of a curve.
JITTER_FRACTION = 0.2  # of the smallest distance between levels
MAX_LABEL_COUNT = 12
MAX_LABEL_LENGTH = 13
LEVEL_COLOURS = BLUE, ORANGE, GREEN, RED, DARK_GREY  # for the most frequent levels of a nominal outcome
PANEL_SIZE_INCHES = 3.3, 2.7
AXES_BOUNDS = 0.31, 0.24, 0.66, 0.72  # left, bottom, width and height, as fractions of the panel
LEGEND_WIDTH_FACTOR = 1.33  # A panel with a legend is wider by this factor.
LEGEND_OPTIONS: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 8, "handlelength": 1}


def _compute_confidence_limits(response: ResponseCurve) -> np.ndarray:
    """Return the pointwise lower and upper limits, of shape (2, value_count)."""
    return np.transpose([response.estimate_contrast(weights)[1:] for weights in np.eye(len(response.means))])


def _truncate_label(label: object) -> str:
    text = " ".join(str(label).split())
    if len(text) > MAX_LABEL_LENGTH:
        text = text[: MAX_LABEL_LENGTH - 1] + "…"
    return wrap_label(text, MAX_LABEL_LENGTH)


def _draw_level_intervals(
    axes: Axes, cause_scale: VariableScale, cause_values: np.ndarray, responses: dict[str, ResponseCurve]
) -> None:
    """Draw a forest plot, with one row of means and confidence intervals per level of the cause."""
    level_count = len(cause_values)
    for index, ((label, response), colour) in enumerate(zip(responses.items(), LEVEL_COLOURS)):
        y = np.arange(level_count) + 0.12 * (index - (len(responses) - 1) / 2)
        half_widths = np.abs(_compute_confidence_limits(response) - response.means)
        axes.errorbar(response.means, y, xerr=half_widths, fmt="o", color=colour, markersize=4, label=label)
    tick_labels = [_truncate_label(cause_scale.decode_value(value)) for value in cause_values]
    axes.set_yticks(range(level_count), tick_labels, fontsize=8)
    axes.set_ylim(level_count - 0.5, -0.5)


def _draw_curves(axes: Axes, cause_values: np.ndarray, responses: dict[str, ResponseCurve]) -> None:
    for (label, response), colour in zip(responses.items(), LEVEL_COLOURS):
        axes.fill_between(cause_values, *_compute_confidence_limits(response), color=colour, alpha=0.25, linewidth=0)
        axes.plot(cause_values, response.means, color=colour, label=label)


def _draw_partial_residuals(
    axes: Axes, graph: FittedGraph, cause: int, effect: int, cause_values: np.ndarray, response: ResponseCurve
) -> None:
    """Draw the response curve plus each row's residual, except beyond the curve's ends and for the most extreme 1%."""
    row_indices = graph.find_observed_rows(cause, effect)[:MAX_SCATTER_POINT_COUNT]
    parent_values = [graph.get_values(parent, row_indices) for parent in graph.parents[effect]]
    fitted_means = graph.nodes[effect].compute_means(parent_values, len(row_indices))
    x = graph.get_values(cause, row_indices)
    y = graph.get_values(effect, row_indices) - fitted_means + np.interp(x, cause_values, response.means)
    deviations = np.abs(y - np.median(y))
    visible_mask = (cause_values[0] <= x) & (x <= cause_values[-1]) & (deviations <= np.quantile(deviations, 0.99))
    if graph.columns[cause].is_discrete:
        jitter = np.random.default_rng(0).uniform(-JITTER_FRACTION, JITTER_FRACTION, len(x))
        x = x + jitter * np.diff(cause_values).min()
    marker_style: dict[str, Any] = {"color": GREY, "alpha": 0.5, "markersize": 4, "markeredgewidth": 0}
    axes.plot(x[visible_mask], y[visible_mask], ".", zorder=0, rasterized=True, **marker_style)


def _add_level_legend(figure: Figure, axes: Axes, labels: list[str]) -> None:
    """Widen `figure` for a legend at the right of `axes`, which keep their size."""
    handles, _ = axes.get_legend_handles_labels()
    axes.legend(handles, list(map(_truncate_label, labels)), **LEGEND_OPTIONS)
    figure.set_figwidth(PANEL_SIZE_INCHES[0] * LEGEND_WIDTH_FACTOR)
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left / LEGEND_WIDTH_FACTOR, bottom, width / LEGEND_WIDTH_FACTOR, height))


def _draw_edge_effect(figure: Figure, axes: Axes, graph: FittedGraph, cause: int, effect: int) -> None:
    """Draw the mean of `effect` against `cause`: a forest plot for a binary or labelled cause, and otherwise curves."""
    cause_scale = graph.get_scale(cause)
    effect_scale = graph.get_scale(effect)
    cause_column = cause_scale.column
    has_discrete_labels = bool(cause_column.labels) and cause_column.is_discrete
    is_forest_plot = len(cause_column.levels) == 2 or cause_scale.is_nominal or has_discrete_labels
    cause_values = cause_scale.build_grid(CURVE_POINT_COUNT, CURVE_TAIL_FRACTION)
    if is_forest_plot:
        cause_values = cause_values[:MAX_LABEL_COUNT]
    if effect_scale.is_nominal:
        levels = effect_scale.get_frequent_levels()[: len(LEVEL_COLOURS)]
        outcomes = [OutcomeMeasure(effect_scale.column, level) for level in levels]
        unit = f"the probability of each level of {effect_scale.column.name}"
    else:
        outcomes = [OutcomeMeasure.from_scale(effect_scale)]
        unit = outcomes[0].format_unit(effect_scale)
    responses = {}
    for outcome in outcomes:
        # Without the leading space, Matplotlib would omit a label that starts with an underscore.
        label = f" {effect_scale.decode_value(outcome.level or 0)}"
        responses[label] = estimate_edge_curve(graph, cause, effect, cause_values, outcome).response

    if is_forest_plot:
        _draw_level_intervals(axes, cause_scale, cause_values, responses)
        axes.set_xlabel(wrap_label(unit, 32))
        axes.set_title(wrap_label(f"by {cause_column.name}", 32), fontsize=9)
        axes.set_position((*AXES_BOUNDS[:3], AXES_BOUNDS[3] - 0.08))
    else:
        _draw_curves(axes, cause_values, responses)
        if not effect_scale.column.is_discrete:
            _draw_partial_residuals(axes, graph, cause, effect, cause_values, *responses.values())
        axes.set_xlabel(wrap_label(cause_column.name, 32))
        axes.set_ylabel(wrap_label(unit, 26))
    if outcomes[0].level is not None:  # The linear bias correction can take a probability outside [0, 1].
        low, high = axes.get_xlim() if is_forest_plot else axes.get_ylim()
        set_limits = axes.set_xlim if is_forest_plot else axes.set_ylim
        set_limits(max(low, -0.02), min(high, 1.02))
    if effect_scale.is_nominal:
        _add_level_legend(figure, axes, list(responses))


def _draw_residual_histogram(axes: Axes, integral_transform: np.ndarray) -> None:
    quantile_residuals = special.ndtri(np.clip(integral_transform, 1e-4, 1 - 1e-4))
    grid = np.linspace(-4, 4, 81)
    axes.stairs(*np.histogram(quantile_residuals, grid[::2], density=True), fill=True, color=GREY, alpha=0.5)
    axes.plot(grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi), color=BLUE)
    axes.set(xlabel="quantile residual", ylabel="density")


def _render_panel(draw_content: Callable[[Figure, Axes], None]) -> bytes:
    with use_project_style(fixed_layout=True):
        figure = Figure(PANEL_SIZE_INCHES)
        axes = figure.add_axes(AXES_BOUNDS)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(3))
        draw_content(figure, axes)
        return render_figure(figure, "svg")


def render_edge_plot(graph: FittedGraph, cause: int, effect: int) -> bytes | None:
    """Return an SVG of the direct effect of node `cause` on node `effect`, or None if too few rows have both."""
    try:
        return _render_panel(lambda figure, axes: _draw_edge_effect(figure, axes, graph, cause, effect))
    except InputError:
        return None


def render_residual_plot(integral_transform: np.ndarray) -> bytes:
    """Return an SVG that compares a node's quantile residuals with the standard normal density."""
    return _render_panel(lambda _, axes: _draw_residual_histogram(axes, integral_transform))
