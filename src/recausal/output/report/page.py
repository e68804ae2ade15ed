"""The content of the HTML report on one discovery result."""

import json
from collections.abc import Hashable
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from recausal.effects.direct import EFFECT_SIZE_COLUMNS
from recausal.effects.fitted_graph import FittedGraph
from recausal.effects.formatting import format_estimates, format_values
from recausal.graph.knowledge import Knowledge
from recausal.methods.likelihood.estimator import LikelihoodEstimator
from recausal.methods.registry import make_estimator
from recausal.models.families.fitted_node import FittedNode
from recausal.output.report.html import render_template
from recausal.output.report.node_plots import render_edge_plot, render_residual_plot
from recausal.output.result import DiscoveryResult
from recausal.output.suggestions import describe_direction_reliability, format_rerun_command
from recausal.output.summary import SIGN_DEFINITIONS, format_headline, format_probability
from recausal.runtime.errors import InputError
from recausal.runtime.formatting import format_number
from recausal.runtime.progress import track_progress

MAX_REFIT_ROW_COUNT = 4000
REFIT_METHOD_BY_INPUT_KIND = {"measurements": "pnl-likelihood", "counts": "pbscm-likelihood"}
EDGE_STATISTIC_DESCRIPTIONS = {
    "p_edge": "The probability that the two variables are adjacent. An unobserved confounder can mimic an edge.",
    "p_direction": "The probability that the edge points as written, given that it exists.",
    "presence": "The decrease in the score, a penalised log-likelihood, if the edge is deleted. Below 3 is weak.",
    "direction": "The decrease in the score in the best graph found with the edge reversed; ∞ if prior knowledge "
    "forbids that.",
    "alpha": "The probability that one event of the cause triggers one event of the effect.",
    "frequency": "The fraction of resamples with this edge. An undirected edge counts for both directions.",
    "reverse_frequency": "The fraction of resamples with the reversed edge.",
    "p_value": "The p-value for the null hypothesis that the effect's model does not need this cause.",
    "coefficient": "The standardised regression coefficient of the effect on the cause.",
    "statistic": "The test statistic for the null hypothesis that the two are not adjacent, in standard deviations.",
    "order": "The highest order at which the path cumulant differs from zero. The cause has the higher order.",
}


class NodeSection(NamedTuple):
    """The report's section on one variable."""

    name: Hashable
    family: str
    warnings: list[str]
    plots: dict[str, bytes]  # SVG images by title
    parameters: pd.DataFrame


def _ensure_node_models(result: DiscoveryResult) -> LikelihoodEstimator:
    """Return the result's estimator if it has node models, and otherwise one that is fitted within its graph."""
    estimator = result.estimator
    if not estimator.capabilities.node_models:
        names = result.graph.names
        forbidden = [(names[cause], names[effect]) for cause, effect in np.argwhere(~result.graph.to_adjacency())]
        required = [(names[cause], names[effect]) for cause, effect in np.argwhere(result.graph.directed)]
        data = result.data
        if len(data) > MAX_REFIT_ROW_COUNT:
            data = data.sample(MAX_REFIT_ROW_COUNT, random_state=0)
        method = REFIT_METHOD_BY_INPUT_KIND.get(estimator.needs.kind, "auto")
        estimator = make_estimator(method, knowledge=Knowledge(forbidden=forbidden, required=required)).fit(data)
    return cast(LikelihoodEstimator, estimator)


def _format_diagnostic_warnings(diagnostics: dict[str, Any]) -> list[str]:
    """Return a warning for each failed test in one row of the audit table `checks`."""
    warnings = []
    if not diagnostics["independent"]:
        warnings.append(
            f"The residuals depend on “{diagnostics['most_dependent_on']}”. There may be an unobserved confounder, or "
            "the functional form may be misspecified."
        )
    if not diagnostics["noise_fits"]:
        warnings.append("The residuals do not follow the fitted noise distribution.")
    return warnings


def _build_parameter_table(node: FittedNode) -> pd.DataFrame:
    """Return the parameters of `node`, except the standard deviations of its terms, which have no sign or unit."""
    table = pd.DataFrame([row for row in node.describe_parameters() if not row.get("is_term_std")])
    return table.dropna(axis="columns", how="all")


def _build_node_sections(result: DiscoveryResult, estimator: LikelihoodEstimator) -> list[NodeSection]:
    """Return the section on each variable, from the node models of `estimator`."""
    fitted_graph = FittedGraph(estimator, result.data)
    plotted_edge_mask = fitted_graph.dag & (result.graph.directed | result.graph.undirected)

    def build_section(node_index: int, diagnostics: dict[str, Any]) -> NodeSection:
        node = fitted_graph.nodes[node_index]
        plots = {}
        for parent in fitted_graph.parents[node_index]:
            if plotted_edge_mask[parent, node_index] and (plot := render_edge_plot(fitted_graph, parent, node_index)):
                plots[f"{node.name}, by {fitted_graph.names[parent]}"] = plot
        if not diagnostics["noise_fits"]:
            plots[f"Residuals of {node.name}"] = render_residual_plot(estimator.transforms_[node.name].to_numpy())
        warnings = _format_diagnostic_warnings(diagnostics)
        return NodeSection(node.name, node.family, warnings, plots, _build_parameter_table(node))

    diagnostic_records = estimator.audit_["checks"].to_dict("records")
    with track_progress("Drawing the report", 0.9) as stage:
        sections = map(build_section, range(len(diagnostic_records)), diagnostic_records)
        return list(stage.track_results(sections, diagnostic_records))


def _build_node_context(result: DiscoveryResult) -> dict[str, Any]:
    """Return the template variables `nodes` and `node_error`, which says why no node models could be fitted."""
    try:
        with track_progress("Describing each variable", 0.3):
            estimator = _ensure_node_models(result)
    except InputError as error:
        return {"nodes": [], "node_error": str(error).splitlines()[0]}
    return {"nodes": _build_node_sections(result, estimator), "node_error": None}


def _format_effect_size(edge: dict[str, Any]) -> str:
    """Return a sentence on the direct effect in a row of the edge table, or "" if it has none."""
    if pd.isna(edge.get("size")):
        return ""
    size, low, high = format_estimates(edge["size"], edge["low"], edge["high"])
    first_value, second_value = format_values(edge["from"], edge["to"])
    contrast = f"As {edge['cause']} goes from {first_value} to {second_value}"
    return f"{contrast}, {edge['unit']} changes by {size} ({low} to {high})."


def _format_edge_probabilities(edge: dict[str, Any]) -> str:
    """Return the probabilities of the edge and of its direction, or "" if the method is not calibrated."""
    if "p_edge" not in edge:
        return ""
    if edge["edge_type"] == "bidirected":
        direction = "Both variables are exogenous"
    elif edge["direction"] == np.inf:
        direction = "Direction from prior knowledge"
    elif edge["edge_type"] == "directed":
        direction = f"Direction probability {format_probability(edge['p_direction'])}"
    else:
        direction = f"Undirected; probability of this direction {format_probability(edge['p_direction'])}"
    return f"Edge probability {format_probability(edge['p_edge'])}. {direction}."


def _build_edge_records(result: DiscoveryResult) -> list[dict[str, Any]]:
    """Return the rows of the edge table with their descriptions, in descending order of any `presence`."""
    edges = result.edges.assign(edge_type=result.edge_types)
    if "presence" in edges:
        edges = edges.sort_values("presence", ascending=False)
    return [
        edge | {"size_text": _format_effect_size(edge), "probability_text": _format_edge_probabilities(edge)}
        for edge in edges.to_dict("records")
    ]


def _build_column_table(result: DiscoveryResult) -> pd.DataFrame:
    missing_counts = list(map(format_number, result.data.isna().sum()))
    return pd.DataFrame({"column": list(result.kinds), "kind": result.kinds.values(), "missing values": missing_counts})


def render_report(result: DiscoveryResult, graph_svg: bytes, command: str | None) -> str:
    """Return the report as one self-contained HTML page. `command` is the command line that was run, if any."""
    edges = result.edges
    capabilities = result.estimator.capabilities
    questions = result.ordering_questions
    statistics = edges.drop(columns=["sign", *EFFECT_SIZE_COLUMNS], errors="ignore")
    return render_template(
        "discovery.html",
        result=result,
        capabilities=capabilities,
        headline=format_headline(result),
        graph_svg=graph_svg,
        edges=_build_edge_records(result),
        sign_definitions=SIGN_DEFINITIONS,
        direction_reliability=describe_direction_reliability(result.method, capabilities),
        questions=questions,
        rerun_command=format_rerun_command(questions, command),
        statistics=statistics.assign(directed=edges["directed"].map({True: "yes", False: "no"})),
        statistic_descriptions={name: text for name, text in EDGE_STATISTIC_DESCRIPTIONS.items() if name in edges},
        columns=_build_column_table(result),
        max_refit_row_count=MAX_REFIT_ROW_COUNT,
        record_json=json.dumps(result.record, indent=1, ensure_ascii=False, default=str),
        **_build_node_context(result),
    )
