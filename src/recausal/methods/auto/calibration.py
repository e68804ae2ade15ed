"""Logistic models from an edge's features to its probabilities. `make calibrate` fits their coefficients.

    logit(p_direction) = steepness * asinh(loss / (1 + loss_floor / loss) * exp(log_scale - weights . features))
    logit(p_edge) = weights . features

`loss` is the robust reversal loss. A direction feature can only shrink it towards zero, so none supplies a direction.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special

CALIBRATION_PATH = Path(__file__).with_name("calibration.json")
MIN_DIRECTION_PROBABILITY = 0.9  # the minimum `p_direction` of a directed edge
MAX_OUTLIER_REVERSAL_LOSS = 4.0  # nats: the approximate maximum from retained mild outliers in a Gaussian pair
REFERENCE_ROW_COUNT = 300  # The calibration's tables rarely have fewer rows, so fewer raise no probability.


def compute_robust_reversal_loss(edges: pd.DataFrame) -> np.ndarray:
    """Return each edge's reversal loss, in nats, minus the part that a few outlying rows could have contributed."""
    reversal_loss = edges["direction"].to_numpy(float)
    outlier_loss = edges["few_rows"].to_numpy(float) * np.nan_to_num(reversal_loss)
    return reversal_loss - np.minimum(outlier_loss, MAX_OUTLIER_REVERSAL_LOSS)


def compute_direction_features(edges: pd.DataFrame) -> pd.DataFrame:
    """Return the non-negative covariates of the direction model, with one row per edge."""
    return pd.DataFrame(
        {
            "ties": edges["ties"],
            "rows": np.log(np.maximum(edges["rows"].astype(float) / REFERENCE_ROW_COUNT, 1)),
            "neighbours": np.log1p(edges["neighbours"].astype(float)),
            "discord": np.maximum(edges["discord"], 0),
            "not_branching": 1 - edges["branching"].astype(float),
        },
        dtype=float,
    )


def compute_edge_features(edges: pd.DataFrame) -> pd.DataFrame:
    """Return the covariates of the edge model, with one row per edge."""
    features = pd.DataFrame({"constant": 1.0, "lead": np.log1p(edges["lead"].astype(float))})
    return features.join(compute_direction_features(edges))


class Calibration(NamedTuple):
    """The coefficients of both models, as calibration.json stores them."""

    steepness: float
    log_scale: float
    loss_floor: float  # nats. A smaller reversal loss is comparable to the error of the fits.
    direction_weights: dict[str, float]
    edge_weights: dict[str, float]
    # Per kind of table: the correctly directed edges and all directed edges, among the true edges.
    direction_accuracy_counts: Mapping[str, list[int]] = {}

    @classmethod
    def from_file(cls, path: Path = CALIBRATION_PATH) -> Self:
        return cls(**json.loads(path.read_bytes()))

    def compute_direction_logits(self, reversal_loss: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return logit(p_direction) per edge. `features` has one column per entry of `direction_weights`."""
        shrunk_loss = reversal_loss * (1 - self.loss_floor / (reversal_loss + self.loss_floor))
        scale = np.exp(self.log_scale - features @ list(self.direction_weights.values()))
        return self.steepness * np.arcsinh(shrunk_loss * scale)

    def predict_direction_probabilities(self, edges: pd.DataFrame) -> np.ndarray:
        """Return the probability that each edge has its written direction, given that it exists."""
        features = compute_direction_features(edges)[list(self.direction_weights)].to_numpy()
        return special.expit(self.compute_direction_logits(compute_robust_reversal_loss(edges), features))

    def predict_edge_probabilities(self, edges: pd.DataFrame) -> np.ndarray:
        """Return the probability that the ends of each edge are adjacent, in either direction."""
        features = compute_edge_features(edges)[list(self.edge_weights)].to_numpy()
        return special.expit(features @ list(self.edge_weights.values()))
