"""The illustrations of Xiang et al., computed from the model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

from recausal.graph.mixed_graph import build_adjacency_from_edges
from recausal.models.families.branching.theory import (
    EventTree,
    PgfTerm,
    PoissonBranchingModel,
    compute_path_cumulant,
    enumerate_pgf_terms,
    evaluate_pgf,
    is_collider,
)
from recausal.output.style import BLUE, GREY, ORANGE
from recausal.plotting.graphs import circle_layout, configure_frameless_axes, draw_edge, draw_graph, draw_node
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.panels import create_panel_grid
from recausal.runtime.seeds import create_rng

THINNING_PROBABILITY = 0.6
TRIANGLE_EDGES = [(1, 2), (1, 3), (2, 3)]

DEFAULT_MODEL_TITLE = f"All α = {THINNING_PROBABILITY}, all noise means 1"


def _build_branching_model(edges: list[tuple[int, int]]) -> PoissonBranchingModel:
    """Return a model with unit noise means and `THINNING_PROBABILITY` on `edges`, whose nodes are numbered from 1."""
    adjacency = build_adjacency_from_edges([(*edge, True) for edge in edges], range(1, np.max(edges) + 1))
    return PoissonBranchingModel(THINNING_PROBABILITY * adjacency, np.ones(len(adjacency)))


def _draw_model(axes: Axes, model: PoissonBranchingModel, title: str = DEFAULT_MODEL_TITLE) -> None:
    names = [f"x{node_index + 1}" for node_index in range(len(model.mu))]
    draw_graph(axes, names, model.alpha > 0, circle_layout(len(names))).set(title=title, aspect=1)


def plot_thinning_operator(context: ArtifactContext) -> Figure:
    """Plot one draw of binomial thinning, and the simulated and exact distributions of the thinned count."""
    event_count = 10
    draw_count = 100_000
    triggered_mask = create_rng(context.seed, "thinning").random((draw_count, event_count)) < THINNING_PROBABILITY
    figure = Figure((10, 3.4))
    example_axes, distribution_axes = figure.subplots(1, 2, width_ratios=(3, 2))

    configure_frameless_axes(example_axes, (-0.6, event_count - 0.4), (-0.4, 1.4))
    example_axes.set_title(f"One draw: {triggered_mask[0].sum()} of {event_count} events")
    for event_index, is_triggered in enumerate(triggered_mask[0]):
        cause = draw_node(example_axes, "X", (event_index, 1))
        if is_triggered:
            effect = draw_node(example_axes, "Y", (event_index, 0), {"facecolor": "#dcebf5"})
            draw_edge(example_axes, cause, effect)

    counts = np.arange(event_count + 1)
    proportions = np.bincount(triggered_mask.sum(axis=1), minlength=event_count + 1) / draw_count
    probabilities = stats.binom.pmf(counts, event_count, THINNING_PROBABILITY)
    distribution_axes.bar(counts, proportions, color=BLUE, label=f"{draw_count:,} draws")
    distribution_axes.plot(counts, probabilities, "o", color=ORANGE, label="binomial")
    distribution_axes.set(xlabel=f"Events of Y when X = {event_count}", ylabel="Probability")
    distribution_axes.legend()
    return figure


def _draw_event_tree(axes: Axes, tree: EventTree, x: float = 0, depth: int = 0) -> Text:
    """Draw `tree` recursively with its root at (`x`, -`depth`), and return the root's artist."""
    root = draw_node(axes, f"x{tree.vertex + 1}", (x, -depth))
    for child_index, child in enumerate(tree.children):
        child_x = x + child_index - (len(tree.children) - 1) / 2
        draw_edge(axes, root, _draw_event_tree(axes, child, child_x, depth + 1))
    return root


def _format_monomial(term: PgfTerm) -> str:
    """Return the monomial of `term` in mathtext, such as "z_1z_3^2"."""
    powers = sorted(term.event_tree.count_events().items())
    return "".join(f"z_{node_index + 1}" + (f"^{power}" if power > 1 else "") for node_index, power in powers)


def plot_triangle_terms(context: ArtifactContext) -> Figure:
    """Plot the event tree of each term in the log probability generating function (PGF) of a triangle."""
    model = _build_branching_model(TRIANGLE_EDGES)
    terms = enumerate_pgf_terms(model)
    figure, (model_axes, *term_panels) = create_panel_grid(len(terms) + 1, column_count=5, panel_size=(2.1, 2.2))
    _draw_model(model_axes, model)
    for axes, term in zip(term_panels, terms):
        configure_frameless_axes(axes, (-1.2, 1.2), (-2.4, 0.4))
        _draw_event_tree(axes, term.event_tree)
        axes.set_title(f"${term.rate:.3g}\\,{_format_monomial(term)}$", parse_math=True, fontsize=12)
    return figure


def plot_local_limit(context: ArtifactContext) -> Figure:
    """Plot the log PGF of a four-node model against z4, with its limit as z4 tends to 0."""
    model = _build_branching_model([*TRIANGLE_EDGES, (2, 4), (3, 4)])
    z = np.ones((101, 4))
    z[:, 3] = np.linspace(0, 1, len(z))
    term_sums = np.log(evaluate_pgf(model, z)) + model.mu.sum()
    term_count = len(enumerate_pgf_terms(model))
    local_terms = enumerate_pgf_terms(model, vertex_subset=range(3))
    local_limit = sum(term.rate for term in local_terms)

    figure = Figure((9, 3.8))
    model_axes, curve_axes = figure.subplots(1, 2, width_ratios=(1, 2))
    _draw_model(model_axes, model)
    curve_axes.plot(z[:, 3], term_sums, label=f"closed form: all {term_count} terms")
    curve_axes.axhline(local_limit, color=ORANGE, linestyle="--", label=f"the {len(local_terms)} without x4")
    curve_axes.set(xlabel="z4", ylabel="log G + sum of the noise means", xlim=(0, 1))
    curve_axes.legend()
    return figure


def _format_path_cumulant(model: PoissonBranchingModel, source: int, target: int, order: int) -> str:
    """Return a mathtext equation for the path cumulant of `order` from node index `source` to `target`."""
    cumulant = compute_path_cumulant(model, source, target, order)
    return f"$\\Lambda_{order}(x_{source + 1} \\to x_{target + 1}) = {cumulant:.2g}$"


def plot_collider_identifiability(context: ArtifactContext) -> Figure:
    """Plot a collider, a chain and a fork, each above its path cumulants and the terms of its log PGF."""
    edges_by_title = {"Collider": [(1, 2), (3, 2)], "Chain": [(1, 2), (2, 3)], "Fork": [(2, 1), (2, 3)]}
    figure = Figure((10, 5.2))
    for (model_axes, text_axes), (title, edges) in zip(figure.subplots(2, 3).T, edges_by_title.items()):
        model = _build_branching_model(edges)
        _draw_model(model_axes, model, title)
        configure_frameless_axes(text_axes, (0, 1), (0, 1))

        cumulant_lines = [
            f"{_format_path_cumulant(model, i, j, order)}, {_format_path_cumulant(model, j, i, order)}"
            for order in (1, 2)
            for i, j in ((0, 1), (1, 2))
        ]
        text_axes.text(0.5, 1, "\n".join(cumulant_lines), ha="center", va="top", parse_math=True, fontsize=10)

        monomials = set(map(_format_monomial, enumerate_pgf_terms(model)))
        # Break ties in length alphabetically: the iteration order of a set of strings varies between processes.
        sorted_monomials = sorted(monomials, key=lambda monomial: (len(monomial), monomial))
        terms_text = ", ".join(f"${monomial}$" for monomial in sorted_monomials)
        text_axes.text(0.5, 0.32, f"Terms: {terms_text}", ha="center", parse_math=True, fontsize=10)

        is_oriented = is_collider(model, 0, 1, 2)
        conclusion = "The PGF orients both edges" if is_oriented else "The PGF rules out a collider"
        text_axes.text(0.5, 0.12, conclusion, ha="center", weight="bold", color=BLUE if is_oriented else GREY)
    return figure
