"""The published architecture, and its weights as one flat vector in the order of PyTorch's `parameters()`."""

from itertools import pairwise

import numpy as np

HIDDEN_UNIT_COUNT = 5
DEFAULT_HIDDEN_SIZES = (HIDDEN_UNIT_COUNT, HIDDEN_UNIT_COUNT)
LEAKY_RELU_SLOPE = 0.01
VARIANCE_FLOOR = 1e-12  # Avoids division by zero when a constant batch is standardised.


def draw_initial_weights(
    cause_count: int, hidden_sizes: tuple[int, ...], trial_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the weights of f, h and g, a row per trial, each uniform within 1/sqrt(fan_in) as in `torch.nn.Linear`."""
    layers = [layer for input_count in (cause_count, 1, 1) for layer in pairwise((input_count, *hidden_sizes, 1))]
    bounds = np.concatenate([np.full((fan_in + 1) * fan_out, fan_in**-0.5) for fan_in, fan_out in layers])
    return (rng.uniform(-1, 1, (trial_count, len(bounds))) * bounds).astype(np.float32)
