"""The registry of tables and figures, with their builder functions, required experiments and captions."""

from typing import NamedTuple

from recausal.runtime.errors import InputError


class ArtifactSpec(NamedTuple):
    """The definition of one table or figure."""

    kind: str  # "table" or "figure"
    builder_name: str  # "module:function" in this package; a string, so that planning does not import matplotlib
    experiments: tuple[str, ...]
    title: str
    caption: str

    @property
    def qualified_builder_name(self) -> str:
        return f"recausal.replication.artifacts.{self.builder_name}"


PNL_TABLE_CAPTION = "Mean ± standard deviation over the problems, with the paper's in brackets."
PNL_CALIBRATION_NOTE = "AbPNL's learning rate, epochs and input scaling are calibrated: the paper does not state them."
PBSCM_TABLE_CAPTION = "Mean ± standard deviation over the problems, with the slides' in brackets."
INFERRED_GENERATOR_NOTE = (
    "The generator's settings are inferred, and its noise means calibrated to the slides' PGF score."
)
CASE_STUDY_GRAPHS_NOTE = "The graphs are this project's own, since those of the slides are unknown."
ROBUSTNESS_CAPTION = (
    "Each setting differs from the first in one factor. An undirected edge between truly adjacent variables counts as "
    "1 error. A star marks an entry with failed fits, which score as the empty graph."
)
GSS_RECONSTRUCTION_NOTE = "The data are a reconstruction of the paper's extract, which is not public."

REPLICATION_ARTIFACTS = {
    "headline": ArtifactSpec(
        "figure", "headline:plot_mean_errors", ("pnl-4", "pnl-15", "pbscm"),
        "Errors per graph of each paper's own method",
        "Means with 95% intervals. The post-nonlinear panels count edit distance, and the last one SHD. Our "
        "estimators were developed on these generators.",
    ),
    "pnl-table-1": ArtifactSpec(
        "table", "pnl_tables:build_synthetic_table", ("pnl-4",),
        "Uemura et al., Table 1: synthetic problems of 4 variables",
        f"{PNL_TABLE_CAPTION} {PNL_CALIBRATION_NOTE}",
    ),
    "pnl-table-2": ArtifactSpec(
        "table", "pnl_tables:build_fmri_table", ("fmri",),
        "Uemura et al., Table 2: simulated fMRI",
        f"The paper has a single run, and we have one for each subsample. {PNL_CALIBRATION_NOTE}",
    ),
    "pnl-table-3": ArtifactSpec(
        "table", "pnl_tables:build_synthetic_table", ("pnl-15",),
        "Uemura et al., Table 3: larger synthetic problems",
        f"{PNL_TABLE_CAPTION} {PNL_CALIBRATION_NOTE}",
    ),
    "pnl-figure-1": ArtifactSpec(
        "figure", "pnl_illustrations:plot_network_architecture", (),
        "Uemura et al., Figure 1: the bivariate network",
        "Circles are variables, solid boxes are networks, and dotted boxes are the two losses.",
    ),
    "pnl-figure-2": ArtifactSpec(
        "figure", "pnl_illustrations:plot_example_problems", ("pnl-4",),
        "Uemura et al., Figure 2: a linear and a nonlinear problem",
        "The first problem of each kind in Table 1: its true graph, and its variables in pairs.",
    ),
    "pnl-figure-3": ArtifactSpec(
        "figure", "pnl_graphs:plot_fmri_graphs", ("fmri",),
        "Uemura et al., Figure 3: graphs from simulated fMRI",
        "Ours are of the first subsample. Under each graph: its edit distance, and the range over all subsamples.",
    ),
    "pnl-figure-4": ArtifactSpec(
        "figure", "pnl_graphs:plot_gss_graphs", ("gss",),
        "Uemura et al., Figure 4: General Social Survey",
        f"Edges found in at least half of the bootstrap resamples. {GSS_RECONSTRUCTION_NOTE}",
    ),
    "gss-frequencies": ArtifactSpec(
        "figure", "frequencies:plot_edge_frequencies", ("gss",),
        "General Social Survey: bootstrap edge frequencies",
        f"Per cent of resamples with each edge; the row is the cause. {GSS_RECONSTRUCTION_NOTE}",
    ),
    "fmri-frequencies": ArtifactSpec(
        "figure", "frequencies:plot_edge_frequencies", ("fmri-bootstrap",),
        "Simulated fMRI: bootstrap edge frequencies",
        "Per cent of resamples with each edge; the row is the cause. True edges are ringed.",
    ),
    "pbscm-table-1": ArtifactSpec(
        "table", "pbscm_tables:build_rate_table", ("pbscm",),
        "Xiang et al., Table 1: sensitivity to the average in-degree",
        f"{PBSCM_TABLE_CAPTION} {INFERRED_GENERATOR_NOTE}",
    ),
    "pbscm-table-2": ArtifactSpec(
        "table", "pbscm_tables:build_sample_size_table", ("pbscm",),
        "Xiang et al., Table 2: sensitivity to the sample size",
        f"{PBSCM_TABLE_CAPTION} {INFERRED_GENERATOR_NOTE}",
    ),
    "pbscm-lines": ArtifactSpec(
        "figure", "pbscm_lines:plot_rate_and_sample_size_sweeps", ("pbscm",),
        "Xiang et al., Tables 1 and 2 as lines",
        f"Means with 95% intervals; the slides' values are dotted. {INFERRED_GENERATOR_NOTE}",
    ),
    "pbscm-table-3": ArtifactSpec(
        "figure", "pbscm_graphs:plot_case_studies", ("cases",),
        "Xiang et al., Table 3: case studies",
        f"The first problem of each graph. {CASE_STUDY_GRAPHS_NOTE}",
    ),
    "pbscm-table-3-scores": ArtifactSpec(
        "table", "pbscm_tables:build_settings_table", ("cases",),
        "Xiang et al., Table 3: case studies over all problems",
        f"Mean ± standard deviation. {CASE_STUDY_GRAPHS_NOTE}",
    ),
    "pbscm-table-5": ArtifactSpec(
        "table", "pbscm_tables:build_runtime_table", ("runtime",),
        "Xiang et al., Table 5: runtime at the default setting",
        f"{PBSCM_TABLE_CAPTION} Ours ran on one core, one job at a time; the slides' hardware is unknown.",
    ),
    "pbscm-figure-4": ArtifactSpec(
        "figure", "pbscm_graphs:plot_football_graphs", ("football", "football-bootstrap"),
        "Xiang et al., Figure 4: football events",
        "F: foul. Y1, Y2: first and second yellow card. R: red card. S: substitution. Above, the graph from the whole "
        "table. Below, the per cent of bootstrap resamples with each edge; the row is the cause, and the slides' edges "
        "are ringed.",
    ),
    "noise-sweep": ArtifactSpec(
        "figure", "pbscm_lines:plot_noise_sweep", ("noise-sweep",),
        "Sensitivity to the noise mean, which the slides do not state",
        "Means with 95% intervals. Each variable's noise mean is within 50% of the one shown; elsewhere it is 0.1.",
    ),
    "noise-sweep-scores": ArtifactSpec(
        "table", "pbscm_tables:build_settings_table", ("noise-sweep",),
        "Sensitivity to the noise mean",
        "Mean ± standard deviation. Orientable SHD ignores the direction of edges that no method can orient.",
    ),
    "pbscm-thinning": ArtifactSpec(
        "figure", "pbscm_illustrations:plot_thinning_operator", (),
        "Xiang et al.: the thinning operator",
        "Each event of X triggers an event of Y with probability 0.6.",
    ),
    "pbscm-terms": ArtifactSpec(
        "figure", "pbscm_illustrations:plot_triangle_terms", (),
        "Xiang et al.: each term of log G is a branching structure",
        "Every way in which one event can spread in a triangle. Only the sink, x3, ever occurs twice.",
    ),
    "pbscm-local-limit": ArtifactSpec(
        "figure", "pbscm_illustrations:plot_local_limit", (),
        "Xiang et al.: the local limit",
        "As z4 goes to 0, only the branching structures without x4 remain in log G. The other z are 1.",
    ),
    "pbscm-beyond-cumulants": ArtifactSpec(
        "figure", "pbscm_illustrations:plot_collider_identifiability", (),
        "Xiang et al.: a graph that cumulants cannot orient and the PGF can",
        "The three graphs have equal orders of path cumulants in both directions of each edge. Only the collider has "
        "no term with both z1 and z3.",
    ),
    "robustness-measurements": ArtifactSpec(
        "figure", "robustness:plot_edit_distances", ("robustness-measurements",),
        "Robustness: mean edit distance on continuous data unlike the paper's",
        ROBUSTNESS_CAPTION,
    ),
    "robustness-counts": ArtifactSpec(
        "figure", "robustness:plot_edit_distances", ("robustness-counts",),
        "Robustness: mean edit distance on counts unlike the slides'",
        ROBUSTNESS_CAPTION,
    ),
    "accuracy-measurements": ArtifactSpec(
        "table", "robustness:build_continuous_accuracy_table", ("accuracy-measurements",),
        "The post-nonlinear likelihood on generators unlike the paper's",
        "Mean ± standard deviation. An undirected edge counts as 1 error, though correct for a linear Gaussian pair.",
    ),
    "accuracy-counts": ArtifactSpec(
        "table", "robustness:build_count_accuracy_table", ("accuracy-counts",),
        "The branching likelihood against the limit of what counts identify",
        "Mean ± standard deviation. Orientable SHD ignores the direction of edges that no method can orient.",
    ),
}  # fmt: skip

WRONG_PAIRS_CAPTION = (
    "Mean wrong pairs. A missing, extra or reversed edge counts as 1. A baseline's undirected edge between truly "
    "adjacent variables counts as 0.5, and ours are scored in their more probable direction."
)
RELIABILITY_EXPERIMENTS = (
    "known-order",
    "flawed",
    "pairs",
    "graphs",
    "single-tables",
    "auto-measurements",
    "auto-counts",
)
EDGE_CALIBRATION_EXPERIMENTS = (*RELIABILITY_EXPERIMENTS, "traps")
EVALUATION_ARTIFACTS = {
    "evaluation-arrows": ArtifactSpec(
        "table", "edge_calibration:build_orientation_table", RELIABILITY_EXPERIMENTS,
        "Orientation accuracy of `auto`",
        "Over the true edges that it found or, in real tables, over its edges between tiers.",
    ),
    "evaluation-reliability": ArtifactSpec(
        "figure", "edge_calibration:plot_reliability_diagram", RELIABILITY_EXPERIMENTS,
        "Calibration of auto: observed accuracy against predicted probability",
        "Bars are 95% intervals that assume independent edges. The real tables' tiers are model-labelled.",
    ),
    "evaluation-traps": ArtifactSpec(
        "table", "edge_calibration:build_stress_case_table", ("traps", "resampled-noise"),
        "Errors of `auto` on stress cases",
        "A directed edge is wrong if it is reversed, or if its variables are not adjacent in the true graph.",
    ),
    "evaluation-graphs": ArtifactSpec(
        "table", "evaluation:build_known_graphs_table", ("graphs", "single-tables"),
        "Graphs with a known truth",
        WRONG_PAIRS_CAPTION,
    ),
    "evaluation-pairs": ArtifactSpec(
        "table", "evaluation:build_pairs_table", ("pairs",),
        "Cause and effect in pairs",
        "Percent correct under forced choice. A pair without an edge counts as wrong.",
    ),
    "evaluation-order": ArtifactSpec(
        "table", "evaluation:build_known_order_table", ("known-order",),
        "Real tables with a known order",
        "Edges between tiers: directed forwards / directed backwards / undirected. The tiers are model-labelled, and "
        "`auto` was calibrated on these tables.",
    ),
    "evaluation-gaps": ArtifactSpec(
        "table", "evaluation:build_missing_values_table", ("gaps",),
        "Mixed tables with a fifth of the values missing",
        WRONG_PAIRS_CAPTION,
    ),
    "evaluation-papers": ArtifactSpec(
        "table", "evaluation:build_paper_generators_table", ("auto-measurements", "auto-counts"),
        "`auto` beside the matching estimator on the papers' generators",
        WRONG_PAIRS_CAPTION,
    ),
}  # fmt: skip

PNL_SENSITIVITY_EXPERIMENTS = ("screen-4", "screen-sim1", "finals-15", "finals-sim2")
PBSCM_SENSITIVITY_EXPERIMENTS = (
    "counts-as-reported",
    "counts-weak-alpha",
    "counts-strong-alpha",
    "counts-wide-alpha",
    "counts-rarest-noise",
    "counts-rarer-noise",
    "counts-commoner-noise",
    "counts-commonest-noise",
    "counts-independent-edges",
    "counts-even-parents",
)
STANDARDISED_DIFFERENCE_NOTE = (
    "The seeds are not the reported ones. Differences are in published standard deviations, or in ours for a single "
    "run. A setting reproduces an entry if its mean is within the equivalence margin, or its range contains the single "
    "run. An entry differs if Welch's test rejects at 5%, with Bonferroni's correction over a setting's entries."
)
SENSITIVITY_COLOUR_NOTE = "Orange is worse than published, blue is better, and a star marks an entry that differs."
SENSITIVITY_ARTIFACTS = {
    "sensitivity-pnl": ArtifactSpec(
        "figure", "sensitivity:plot_pnl_sensitivity", PNL_SENSITIVITY_EXPERIMENTS,
        "Uemura et al.: sensitivity to AbPNL's unstated settings",
        f"Mean edit distance and reversed edges. {SENSITIVITY_COLOUR_NOTE} {STANDARDISED_DIFFERENCE_NOTE} Bars are of "
        "4 variables and sim1. Grey entries were not run.",
    ),
    "sensitivity-pnl-scores": ArtifactSpec(
        "table", "sensitivity:build_pnl_sensitivity_table", PNL_SENSITIVITY_EXPERIMENTS,
        "AbPNL's settings, by their distance from the paper",
        STANDARDISED_DIFFERENCE_NOTE,
    ),
    "sensitivity-pbscm": ArtifactSpec(
        "figure", "sensitivity:plot_pbscm_sensitivity", PBSCM_SENSITIVITY_EXPERIMENTS,
        "Xiang et al.: sensitivity to the generator's unstated settings",
        f"Columns are in-degrees, then rows. {SENSITIVITY_COLOUR_NOTE} {STANDARDISED_DIFFERENCE_NOTE}",
    ),
    "sensitivity-pbscm-scores": ArtifactSpec(
        "table", "sensitivity:build_pbscm_sensitivity_table", PBSCM_SENSITIVITY_EXPERIMENTS,
        "The generator's settings, by their distance from the slides",
        STANDARDISED_DIFFERENCE_NOTE,
    ),
}  # fmt: skip

AUXILIARY_ARTIFACTS_BY_SCALE = {"sensitivity": SENSITIVITY_ARTIFACTS, "evaluation": EVALUATION_ARTIFACTS}


def build_user_artifact_specs(experiment: str) -> dict[str, ArtifactSpec]:
    """Return the specs of the comparison table and the graph figure of the user-defined `experiment`, by name."""
    return {
        f"{experiment}-compared": ArtifactSpec(
            "table", "user_experiments:build_comparison_table", (experiment,),
            experiment,
            "Mean ± standard deviation.",
        ),
        f"{experiment}-graphs": ArtifactSpec(
            "figure", "user_experiments:plot_estimated_graphs", (experiment,),
            experiment,
            "Each setting's first problem.",
        ),
    }  # fmt: skip


def get_artifact_spec(name: str) -> ArtifactSpec:
    """Return the spec of the table or figure `name`. Built-in artifacts take precedence over user-defined ones."""
    user_specs = build_user_artifact_specs(experiment=name.rpartition("-")[0])
    specs = user_specs | REPLICATION_ARTIFACTS | SENSITIVITY_ARTIFACTS | EVALUATION_ARTIFACTS
    if name not in specs:
        raise InputError(
            f"There is no table or figure {name!r}. The replication's are {', '.join(REPLICATION_ARTIFACTS)}."
        )
    return specs[name]
