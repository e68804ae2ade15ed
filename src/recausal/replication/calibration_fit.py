"""The fit of the edge and direction probability models of `auto` to the edges of the evaluation run."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special

from recausal.methods.auto.calibration import (
    MIN_DIRECTION_PROBABILITY,
    Calibration,
    compute_direction_features,
    compute_edge_features,
    compute_robust_reversal_loss,
)
from recausal.replication.stages.problems import read_truth
from recausal.replication.stages.scores import read_estimates

SIMULATED_EXPERIMENT = "flawed"
REAL_DATA_EXPERIMENT = "known-order"
RIDGE_PENALTY = 2.0  # Multiplies the sum of squared feature weights.
COEFFICIENT_DECIMAL_COUNT = 2


def _read_labelled_edges(estimates_path: Path, batch_directory: Path) -> list[pd.DataFrame]:
    """Return a table of edge features per problem of a batch.

    `forwards` and `backwards` say whether the true graph has the edge as estimated, or reversed.
    """
    tables = []
    for estimate in read_estimates(estimates_path):
        if not (records := estimate.get("audit", {}).get("calibration")):
            continue
        edges = pd.DataFrame(records)
        truth = read_truth(batch_directory, estimate["setting"], estimate["replicate"])
        assert truth is not None
        pairs = list(zip(edges["cause"], edges["effect"]))
        labelled_edges = edges.assign(
            experiment=batch_directory.parent.name,
            setting=estimate["setting"],
            replicate=estimate["replicate"],
            forwards=[truth.at[cause, effect] for cause, effect in pairs],
            backwards=[truth.at[effect, cause] for cause, effect in pairs],
        )
        tables.append(labelled_edges)
    return tables


def _select_training_edges(edges: pd.DataFrame) -> pd.DataFrame:
    """Return the `edges` of the two experiments that the calibration is fitted to. All others are held out."""
    return edges[edges["experiment"].isin([SIMULATED_EXPERIMENT, REAL_DATA_EXPERIMENT])]


def _fit_direction_model(edges: pd.DataFrame) -> Calibration:
    """Fit the direction model to the true adjacencies in `edges` by penalised maximum likelihood.

    The few edges from real data have the same total weight as the simulated ones. `edge_weights` is left empty.
    """
    edges = edges[(edges["forwards"] | edges["backwards"]) & np.isfinite(edges["direction"])]
    real_data_mask = (edges["experiment"] == REAL_DATA_EXPERIMENT).to_numpy()
    real_data_weight = np.sum(~real_data_mask) / max(real_data_mask.sum(), 1)
    sample_weights = np.where(real_data_mask, real_data_weight, 1.0)
    signed_labels = np.where(edges["forwards"], 1, -1)
    reversal_losses = compute_robust_reversal_loss(edges)
    features = compute_direction_features(edges)

    def build_calibration(coefficients: np.ndarray) -> Calibration:
        steepness, log_scale, loss_floor, *feature_weights = coefficients.tolist()
        return Calibration(steepness, log_scale, loss_floor, dict(zip(features, feature_weights)), {})

    def compute_loss(coefficients: np.ndarray) -> float:
        logits = build_calibration(coefficients).compute_direction_logits(reversal_losses, features.to_numpy())
        penalty = RIDGE_PENALTY * coefficients[3:] @ coefficients[3:]
        return penalty - sample_weights @ special.log_expit(signed_labels * logits)

    feature_count = features.shape[1]
    initial_coefficients = [2, 0, 5] + [0] * feature_count
    bounds = [(0.1, 10), (-10, 10), (0.1, 100)] + [(0, 10)] * feature_count
    # The loss is ill-conditioned, so the default tolerance stops before the coefficients converge.
    result = optimize.minimize(compute_loss, initial_coefficients, bounds=bounds, tol=1e-13)
    return build_calibration(result.x.round(COEFFICIENT_DECIMAL_COUNT))


def _fit_edge_model(edges: pd.DataFrame) -> dict[str, float]:
    """Return the weights of a ridge logistic regression of true adjacency on the edge features.

    Only simulated `edges` are used, because the tiers of the real data do not determine adjacency.
    """
    edges = edges[edges["experiment"] == SIMULATED_EXPERIMENT]
    features = compute_edge_features(edges)
    signed_labels = np.where(edges["forwards"] | edges["backwards"], 1, -1)

    def compute_loss(weights: np.ndarray) -> float:
        penalty = RIDGE_PENALTY * weights[1:] @ weights[1:]  # The intercept is not penalised.
        return penalty - special.log_expit(signed_labels * (features.to_numpy() @ weights)).sum()

    result = optimize.minimize(compute_loss, np.zeros(features.shape[1]))
    return dict(zip(features, result.x.round(COEFFICIENT_DECIMAL_COUNT).tolist()))


def fit_calibration(edges: pd.DataFrame) -> Calibration:
    """Fit the direction model and the edge model to the labelled `edges` of the two training experiments."""
    training_edges = _select_training_edges(edges)
    return _fit_direction_model(training_edges)._replace(edge_weights=_fit_edge_model(training_edges))


def add_edge_probabilities(edges: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """Return `edges` with `p_edge` and `p_direction`. On real data, `p_direction` is leave-one-table-out."""
    edges = edges.assign(
        p_edge=calibration.predict_edge_probabilities(edges),
        p_direction=calibration.predict_direction_probabilities(edges),
    )
    training_edges = _select_training_edges(edges)
    real_data_edges = training_edges[training_edges["experiment"] == REAL_DATA_EXPERIMENT]
    for _, held_out_edges in real_data_edges.groupby("setting"):
        model = _fit_direction_model(training_edges.drop(held_out_edges.index))
        edges.loc[held_out_edges.index, "p_direction"] = model.predict_direction_probabilities(held_out_edges)
    return edges


def _count_directed_edges(edges: pd.DataFrame, experiment: str) -> list[int]:
    """Return the numbers of correctly directed and of all directed true adjacencies in `experiment`."""
    directed_edges = edges[(edges["experiment"] == experiment) & (edges["p_direction"] >= MIN_DIRECTION_PROBABILITY)]
    correct_count = int(directed_edges["forwards"].sum())
    reversed_count = int(directed_edges["backwards"].sum())
    return [correct_count, correct_count + reversed_count]


def write_calibration(
    estimates_paths: Sequence[Path], batch_directories: Sequence[Path], edges_path: Path, calibration_path: Path
) -> None:
    """Fit the calibration, and write it to `calibration_path` and every edge's probabilities to `edges_path`.

    `batch_directories[i]` holds the problems of `estimates_paths[i]`.
    """
    tables = [
        table
        for estimates_path, batch_directory in zip(estimates_paths, batch_directories, strict=True)
        for table in _read_labelled_edges(estimates_path, batch_directory)
    ]
    edges = pd.concat(tables, ignore_index=True).fillna({"direction": np.inf})  # JSON stores infinity as null.
    calibration = fit_calibration(edges)
    edges = add_edge_probabilities(edges, calibration)
    edges.to_csv(edges_path, index=False, float_format="%.6g")
    calibration = calibration._replace(
        direction_accuracy_counts={
            "simulated": _count_directed_edges(edges, SIMULATED_EXPERIMENT),
            "real": _count_directed_edges(edges, REAL_DATA_EXPERIMENT),
        }
    )
    calibration_path.write_text(json.dumps(calibration._asdict(), indent=1) + "\n")
