import json

import numpy as np
import pandas as pd
import pytest
from scipy import special

from recausal.methods.auto.calibration import Calibration
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.edge_calibration import plot_reliability_diagram
from recausal.replication.artifacts.tables import build_table
from recausal.replication.calibration_fit import add_edge_probabilities, fit_calibration, write_calibration
from recausal.replication.stages.estimates import write_estimates
from recausal.replication.stages.problems import write_problems
from tests.methods.auto.tables import BASELINE_EDGE_FEATURES

pytestmark = pytest.mark.xdist_group("effects")

TRUE_CALIBRATION = Calibration(
    steepness=2.0,
    log_scale=-2.0,
    loss_floor=4.0,
    direction_weights={"ties": 1.5, "rows": 0.0, "neighbours": 0.5, "discord": 0.0, "not_branching": 0.0},
    edge_weights={"constant": -1.0, "lead": 1.0},
)


def simulate_labelled_edges(edge_count=20_000):
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(BASELINE_EDGE_FEATURES, range(edge_count)).assign(
        direction=rng.exponential(15, edge_count),
        lead=rng.exponential(10, edge_count),
        ties=rng.random(edge_count),
        neighbours=rng.integers(4, size=edge_count),
        experiment=rng.choice(["flawed", "known-order"], edge_count),
        setting=rng.choice(list("uvw"), edge_count),
        replicate=0,
    )
    adjacent_mask = rng.random(edge_count) < TRUE_CALIBRATION.predict_edge_probabilities(edges)
    forward_mask = rng.random(edge_count) < TRUE_CALIBRATION.predict_direction_probabilities(edges)
    return edges.assign(forwards=adjacent_mask & forward_mask, backwards=adjacent_mask & ~forward_mask)


def test_direction_probability_matches_documented_formula():
    edges = simulate_labelled_edges(20)
    shrunk_loss = edges["direction"] ** 2 / (edges["direction"] + 4)
    scale = np.exp(-2 - 1.5 * edges["ties"]) / (1 + edges["neighbours"]) ** 0.5

    probabilities = TRUE_CALIBRATION.predict_direction_probabilities(edges)

    np.testing.assert_allclose(probabilities, special.expit(2 * np.arcsinh(shrunk_loss * scale)))


def test_fit_recovers_true_probabilities_and_ignores_held_out_experiments():
    edges = simulate_labelled_edges()
    held_out_edges = edges.assign(experiment="pairs", forwards=False, backwards=True)

    calibration = fit_calibration(edges)

    np.testing.assert_allclose(
        calibration.predict_direction_probabilities(edges),
        TRUE_CALIBRATION.predict_direction_probabilities(edges),
        atol=0.025,
    )
    np.testing.assert_allclose(
        calibration.predict_edge_probabilities(edges), TRUE_CALIBRATION.predict_edge_probabilities(edges), atol=0.04
    )
    assert fit_calibration(pd.concat([edges, held_out_edges])) == calibration


def test_probabilities_of_real_table_do_not_depend_on_its_labels():
    edges = simulate_labelled_edges(3000)
    table_mask = (edges["experiment"] == "known-order") & (edges["setting"] == "u")
    relabelled_edges = edges.assign(forwards=edges["forwards"] ^ table_mask, backwards=edges["backwards"] ^ table_mask)

    original = add_edge_probabilities(edges, fit_calibration(edges))["p_direction"]
    relabelled = add_edge_probabilities(relabelled_edges, fit_calibration(relabelled_edges))["p_direction"]

    assert original[table_mask].equals(relabelled[table_mask])
    assert (original != relabelled)[~table_mask].all()


def test_calibration_is_written_and_artifacts_count_its_directed_edges(tmp_path):
    source_by_experiment = {"flawed": "varied", "known-order": "varied", "pairs": "mixed"}
    batch_directories = [tmp_path / experiment / "0-2" for experiment in source_by_experiment]
    estimate_paths = [tmp_path / f"{experiment}.jsonl" for experiment in source_by_experiment]
    for (experiment, source), directory, path in zip(source_by_experiment.items(), batch_directories, estimate_paths):
        write_problems(directory, 0, experiment, {"s": {"source": source, "variables": 4, "rows": 400}})
        write_estimates(directory, path, 0, experiment, "auto", {}, None, False)
    edges_path = tmp_path / "arrows.csv"
    calibration_path = tmp_path / "calibration.json"

    write_calibration(estimate_paths, batch_directories, edges_path, calibration_path)

    assert Calibration.from_file(calibration_path).direction_accuracy_counts.keys() == {"simulated", "real"}
    edges = pd.read_csv(edges_path)
    estimates = [json.loads(line) for path in estimate_paths for line in path.read_text().splitlines()]
    assert len(edges) == sum(len(estimate["edges"]) for estimate in estimates)
    assert edges["forwards"].mean() > 0.7
    table, _ = build_table(ArtifactContext("evaluation-arrows", str(tmp_path), "evaluation", 0, {}, {}))
    accuracy_counts = Calibration.from_file(calibration_path).direction_accuracy_counts.values()
    assert table.entries["right_arrows"][:2].tolist() == [correct_count for correct_count, _ in accuracy_counts]
    figure = plot_reliability_diagram(ArtifactContext("evaluation-reliability", str(tmp_path), "evaluation", 0, {}, {}))
    assert len(figure.axes) == 3
