import pytest

from recausal.replication.comparison.reanalyses import UNKNOWN_REASON, explain_discrepancy
from recausal.replication.stages.scores import parse_graph
from tests.replication.stubs import create_entry, create_run


@pytest.mark.parametrize(("published_mean", "is_explained"), [(1.8, True), (0.9, False), (-3, False)])
def test_reanalysis_is_reported_only_if_it_removes_half_of_the_difference(published_mean, is_explained):
    chain = parse_graph("1>2 2>3", node_count=3)
    run = create_run({"ocd": {"graph": [chain], "truth": [chain]}})
    entry = create_entry(method="ocd", metric="shd", ours=0, paper=published_mean)

    explanation = explain_discrepancy(run, entry)

    assert (explanation["reason"] != UNKNOWN_REASON) == is_explained
    assert explanation.get("reanalysed") == (2 if is_explained else None)
