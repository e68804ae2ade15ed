import numpy as np
import pytest
import torch

from recausal.methods.abpnl.networks import compute_independence_loss


def compute_reference_gram_matrix(values):
    scaled_values = values / values.std()
    return np.exp(-(np.subtract.outer(scaled_values, scaled_values) ** 2))


def test_independence_loss_equals_trace_formula():
    row_count = 40
    cause, noise = np.random.default_rng(0).standard_t(3, (2, row_count))
    centring_matrix = np.eye(row_count) - 1 / row_count
    cause_gram = compute_reference_gram_matrix(cause)
    noise_gram = compute_reference_gram_matrix(noise)

    loss = compute_independence_loss(torch.tensor(cause)[:, None], torch.tensor(noise))

    expected = np.trace(cause_gram @ centring_matrix @ noise_gram @ centring_matrix) / row_count**2
    assert loss.item() == pytest.approx(expected)
