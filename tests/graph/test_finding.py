import numpy as np

from recausal.graph.finding import Finding


def test_unoriented_edge_loses_orientation_statistics_and_has_other_statistics_in_both_entries():
    adjacency = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]], bool)
    statistic = np.where(adjacency, [[1.0], [2.0], [3.0]], np.nan)
    finding = Finding(adjacency, {"strength": statistic, "asymmetry": statistic}, orientation_keys=("asymmetry",))
    edge_mask = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]], bool)

    evidence = finding.build_unoriented_evidence(edge_mask)

    assert evidence["strength"][edge_mask].tolist() == [1, 1]
    assert np.isnan(evidence["asymmetry"][edge_mask]).all()
    for matrix in evidence.values():
        np.testing.assert_array_equal(matrix[~edge_mask], statistic[~edge_mask])
