import pytest

from recausal.replication.comparison.graph_agreement import compute_graph_verdict
from recausal.replication.stages.scores import parse_graph


@pytest.mark.parametrize(
    ("estimated_edges", "expected"),
    [("1>2 2-3", "replicates"), ("1>2 2>3", "replicates in part"), ("2>1 1>3", "does not replicate")],
)
def test_graph_verdict_follows_from_the_fraction_of_matching_edges(estimated_edges, expected):
    estimated = parse_graph(estimated_edges, node_count=3)
    published = parse_graph("1>2 2-3", node_count=3)

    assert compute_graph_verdict(estimated, published) == expected
