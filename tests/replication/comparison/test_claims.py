import numpy as np
import pytest

from recausal.replication.comparison.claims import (
    CLAIMS,
    Claim,
    evaluate_claims,
    evaluate_father_to_son_claim,
    find_least_favourable_comparison,
)
from recausal.replication.published import XIANG_CITATION, read_unique_published_values
from recausal.replication.run import SNAPSHOT_DIRECTORY, Run
from recausal.replication.stages.scores import parse_graph
from tests.helpers import ROOT
from tests.replication.stubs import create_run


@pytest.mark.parametrize(
    ("comparators", "noninferiority_margin", "expected"),
    [
        (("worse",), 0, "holds"),
        (("worse", "equal"), 0, "undecided"),
        (("worse", "equal", "better"), 0, "does not hold"),
        (("favoured", "worse", "better"), 1.5, "holds"),
    ],
)
def test_claim_has_the_verdict_of_its_least_favourable_comparison(comparators, noninferiority_margin, expected):
    errors = np.arange(20.0)
    errors_by_method = {"favoured": errors, "worse": errors + 1, "equal": errors[::-1], "better": errors - 1}
    run = create_run({method: {"shd": values} for method, values in errors_by_method.items()})
    claim = Claim("", "", "", "shd", ("favoured",), comparators, noninferiority_margin)

    assert find_least_favourable_comparison(run, claim)["verdict"] == expected


@pytest.mark.parametrize(
    ("edges", "expected"), [("1>2 3>1", "holds"), ("1-2", "undecided"), ("1>2 4>1", "does not hold")]
)
def test_father_to_son_claim_depends_on_directed_edges_between_generations(edges, expected):
    names = ["father's education", "son's income", "siblings", "son's education"]

    assert evaluate_father_to_son_claim(parse_graph(edges, len(names)), names)["verdict"] == expected


def test_slides_entries_are_unique_and_each_setting_and_metric_has_a_claim():
    entries = read_unique_published_values().query("exhibit in ['pbscm-table-1', 'pbscm-table-2']")
    claim_keys = {(claim.setting, claim.metric) for claim in CLAIMS[XIANG_CITATION] if claim.experiment == "pbscm"}

    assert len(entries) == len(entries.drop_duplicates(["setting", "method", "metric"])) == 70
    assert claim_keys == set(zip(entries["setting"], entries["metric"]))


def test_claim_on_runtimes_is_not_comparable():
    claims = evaluate_claims(Run(ROOT / SNAPSHOT_DIRECTORY)).set_index("claim")

    assert claims.loc["PGF is faster than Cumulant and OCD", "verdict"] == "not comparable"
