"""The claims in the text of the two publications, tested by paired comparisons on the same problems."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recausal.graph.mixed_graph import get_directed_edges
from recausal.replication.artifacts.context import METRIC_LABELS, get_method_label
from recausal.replication.equivalence_tests import MIN_EQUIVALENCE_MARGIN
from recausal.replication.published import (
    HIGHER_IS_BETTER_METRICS,
    NOT_COMPARABLE_REASONS,
    UEMURA_CITATION,
    XIANG_CITATION,
)
from recausal.replication.run import Run
from recausal.replication.stages.summaries import compute_bootstrap_interval


class Claim(NamedTuple):
    """A claim that each favoured method is better than each comparator, or worse by less than the margin.

    A comparator is a method or a constant value of the metric.
    """

    text: str
    experiment: str
    setting: str
    metric: str
    favoured_methods: tuple[str, ...]
    comparators: tuple[str | float, ...]
    noninferiority_margin: float = 0


ABPNL = ("abpnl",)
DIRECT_LINGAM = ("direct-lingam",)
PGF = ("pgf",)
RESIT_LINEAR = ("resit-linear",)
RESIT_GAM = ("resit-gam",)
RESIT_GP = ("resit-gp",)
RESIT_METHODS = RESIT_LINEAR + RESIT_GAM + RESIT_GP
PNL_BASELINES = RESIT_METHODS + DIRECT_LINGAM
PBSCM_BASELINES = ("cumulant", "pc", "ges", "ocd")
FMRI_CLAIM_METHODS = ABPNL + RESIT_GAM + DIRECT_LINGAM
EDIT_DISTANCE = "edit_distance"
REVERSED_EDGES = "reversed_edges"
PNL_4_LINEAR = ("pnl-4", "linear")
PNL_4_NONLINEAR = ("pnl-4", "nonlinear")
FMRI_SETTINGS = ("sim1", "sim2")
MAX_REVERSED_EDGE_DIFFERENCE = 2  # The largest difference between methods in the paper's Table 2.
PBSCM_SETTING_LABELS = {
    "rate-2.0": "an in-degree of 2",
    "rate-2.5": "an in-degree of 2.5",
    "default": "the default setting",
    "rate-3.5": "an in-degree of 3.5",
    "rows-5000": "5,000 rows",
    "rows-15000": "15,000 rows",
    "rows-50000": "50,000 rows",
}
FATHER_TO_SON_CLAIM = "In the survey, AbPNL's edges run from father to son"
CLAIM_COLUMNS = ["source", "claim", "verdict", "metric", "closest", "lead", "low", "high"]

CLAIMS = {
    UEMURA_CITATION: [
        Claim(
            "AbPNL is best on nonlinear problems of 4 variables", *PNL_4_NONLINEAR, EDIT_DISTANCE, ABPNL, PNL_BASELINES
        ),
        Claim(
            "AbPNL is best on nonlinear problems of 15 variables",
            "pnl-15",
            "nonlinear",
            EDIT_DISTANCE,
            ABPNL,
            PNL_BASELINES,
        ),
        Claim("AbPNL is best on sim1", "fmri", "sim1", EDIT_DISTANCE, ABPNL, PNL_BASELINES),
        Claim("AbPNL is best on sim2", "fmri", "sim2", EDIT_DISTANCE, ABPNL, PNL_BASELINES),
        Claim("AbPNL is worst on linear problems", *PNL_4_LINEAR, EDIT_DISTANCE, PNL_BASELINES, ABPNL),
        Claim("AbPNL reverses most edges on linear problems", *PNL_4_LINEAR, REVERSED_EDGES, PNL_BASELINES, ABPNL),
        Claim(
            "All methods have an edit distance below 1 on linear problems",
            *PNL_4_LINEAR,
            EDIT_DISTANCE,
            ABPNL + PNL_BASELINES,
            (1,),
        ),
        Claim(
            "DirectLiNGAM is best on linear problems of 4 variables",
            *PNL_4_LINEAR,
            EDIT_DISTANCE,
            DIRECT_LINGAM,
            ABPNL + RESIT_METHODS,
        ),
        Claim(
            "DirectLiNGAM is best on linear problems of 15 variables",
            "pnl-15",
            "linear",
            EDIT_DISTANCE,
            DIRECT_LINGAM,
            ABPNL + RESIT_METHODS,
        ),
        Claim(
            "RESIT and DirectLiNGAM find the order of linear problems",
            *PNL_4_LINEAR,
            REVERSED_EDGES,
            PNL_BASELINES,
            (MIN_EQUIVALENCE_MARGIN,),
        ),
        Claim(
            "GAM and GP outperform the linear methods on nonlinear problems",
            *PNL_4_NONLINEAR,
            EDIT_DISTANCE,
            RESIT_GAM + RESIT_GP,
            RESIT_LINEAR + DIRECT_LINGAM,
        ),
        *(
            Claim(
                f"GAM is RESIT's best regression on {setting}",
                "fmri",
                setting,
                EDIT_DISTANCE,
                RESIT_GAM,
                RESIT_LINEAR + RESIT_GP,
            )
            for setting in FMRI_SETTINGS
        ),
        *(
            Claim(
                f"The three methods differ by less than {MAX_REVERSED_EDGE_DIFFERENCE} reversed edges on {setting}",
                "fmri",
                setting,
                REVERSED_EDGES,
                FMRI_CLAIM_METHODS,
                FMRI_CLAIM_METHODS,
                MAX_REVERSED_EDGE_DIFFERENCE,
            )
            for setting in FMRI_SETTINGS
        ),
    ],
    XIANG_CITATION: [
        *(
            Claim(
                f"PGF has the best {METRIC_LABELS[metric]} at {label}", "pbscm", setting, metric, PGF, PBSCM_BASELINES
            )
            for metric, (setting, label) in product(("f1", "shd"), PBSCM_SETTING_LABELS.items())
        ),
        Claim("PGF orients a collider that cumulants cannot", "cases", "3-vertices", "shd", PGF, ("cumulant",)),
        Claim("PGF is faster than Cumulant and OCD", "runtime", "default", "seconds", PGF, ("cumulant", "ocd")),
    ],
}


def _compare_paired_scores(run: Run, claim: Claim, method: str, comparator: str | float) -> dict[str, Any] | None:
    """Return the comparison of `method` with `comparator`, or None if they have no scored problem in common.

    `lead` is the mean paired difference, positive if `method` is better, with the 95% interval `low` to `high`.
    """
    method_scores = run.cell(claim.experiment, claim.setting, method)[claim.metric]
    if isinstance(comparator, str):
        differences = method_scores - run.cell(claim.experiment, claim.setting, comparator)[claim.metric]
    else:
        differences = method_scores - comparator
    sign = 1 if claim.metric in HIGHER_IS_BETTER_METRICS else -1
    differences = sign * differences.dropna()
    if differences.empty:
        return None
    low, high = compute_bootstrap_interval(differences.to_numpy())
    if low > -claim.noninferiority_margin:
        verdict = "holds"
    elif high < -claim.noninferiority_margin:
        verdict = "does not hold"
    else:
        verdict = "undecided"
    label = f"{get_method_label(method)} against {get_method_label(str(comparator))}"
    return {"verdict": verdict, "closest": label, "lead": differences.mean(), "low": low, "high": high}


def find_least_favourable_comparison(run: Run, claim: Claim) -> dict[str, Any]:
    """Return the paired comparison that least supports `claim`, as columns of claims.csv, or {} if there is none."""
    comparisons = [
        comparison
        for method, comparator in product(claim.favoured_methods, claim.comparators)
        if method != comparator and (comparison := _compare_paired_scores(run, claim, method, comparator))
    ]
    return min(
        comparisons, key=lambda comparison: (comparison["verdict"] != "does not hold", comparison["low"]), default={}
    )


def evaluate_father_to_son_claim(adjacency: np.ndarray, names: list[str]) -> dict[str, Any]:
    """Return the verdict on whether directed edges between the generations all point from father to son."""
    father_mask = np.char.startswith(names, "father")
    son_mask = np.char.startswith(names, "son")
    directed_edges = get_directed_edges(adjacency)
    forward_count = directed_edges[np.ix_(father_mask, son_mask)].sum()
    backward_count = directed_edges[np.ix_(son_mask, father_mask)].sum()
    if backward_count:
        verdict = "does not hold"
    elif forward_count:
        verdict = "holds"
    else:
        verdict = "undecided"
    return {"verdict": verdict, "closest": f"{forward_count} from father to son, {backward_count} from son to father"}


def evaluate_claims(run: Run) -> pd.DataFrame:
    """Return a row of `CLAIM_COLUMNS` for each claim that `run` has the scores to test."""
    records = []
    for source, claims in CLAIMS.items():
        for claim in claims:
            if claim.experiment in run.experiments and (comparison := find_least_favourable_comparison(run, claim)):
                if claim.experiment in NOT_COMPARABLE_REASONS:
                    comparison["verdict"] = "not comparable"
                records.append(
                    {"source": source, "claim": claim.text, "metric": METRIC_LABELS[claim.metric]} | comparison
                )
    if "gss" in run.experiments and len(survey_scores := run.cell("gss", "gss", "abpnl")):
        comparison = evaluate_father_to_son_claim(*survey_scores.iloc[0][["graph", "variables"]])
        records.append(
            {"source": UEMURA_CITATION, "claim": FATHER_TO_SON_CLAIM, "metric": "Directed edges"} | comparison
        )
    table = pd.DataFrame(records, columns=CLAIM_COLUMNS).sort_values("source", kind="stable")
    return table if run.scale == "paper" else table.assign(verdict="not comparable")
