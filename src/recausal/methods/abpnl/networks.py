"""The definition of AbPNL in PyTorch: its networks, its loss and its training loop."""

import copy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from recausal.methods.abpnl.architecture import DEFAULT_HIDDEN_SIZES, LEAKY_RELU_SLOPE, VARIANCE_FLOOR


def build_perceptron(input_count: int, hidden_sizes: tuple[int, ...]) -> nn.Sequential:
    """Return a multilayer perceptron with leaky ReLU activations and one linear output."""
    layers: list[nn.Module] = []
    for fan_in, fan_out in pairwise((input_count, *hidden_sizes, 1)):
        layers += [nn.Linear(fan_in, fan_out), nn.LeakyReLU(LEAKY_RELU_SLOPE)]
    return nn.Sequential(*layers[:-1])


def compute_gram_matrix(values: Tensor) -> Tensor:
    """Return exp(-(z_i - z_j)^2), where z is the standardised vector `values`."""
    z = (values - values.mean()) / torch.sqrt(values.var(correction=0) + VARIANCE_FLOOR)
    return torch.exp(-((z[:, None] - z[None, :]) ** 2))


def centre_gram_matrix(matrix: Tensor) -> Tensor:
    """Return HKH for the Gram matrix K, where H is the centring matrix."""
    return matrix - matrix.mean(0) - matrix.mean(1, keepdim=True) + matrix.mean()


def compute_independence_loss(causes: Tensor, noise: Tensor) -> Tensor:
    """Return the largest HSIC, trace(KHLH) / m^2, between `noise` and a column of `causes` (equations 4 and 8)."""
    noise_gram = compute_gram_matrix(noise)
    hsic_values = [(centre_gram_matrix(compute_gram_matrix(cause)) * noise_gram).mean() for cause in causes.T]
    return torch.stack(hsic_values).max()


class PostNonlinearNetwork(nn.Module):
    """The model effect = g(f(causes) + noise), in which h approximates the inverse of g (figure 1)."""

    def __init__(self, cause_count: int, hidden_sizes: tuple[int, ...] = DEFAULT_HIDDEN_SIZES) -> None:
        super().__init__()
        self.f = build_perceptron(cause_count, hidden_sizes)
        self.h = build_perceptron(1, hidden_sizes)
        self.g = build_perceptron(1, hidden_sizes)

    @classmethod
    def from_weights(
        cls, weights: np.ndarray, cause_count: int, hidden_sizes: tuple[int, ...] = DEFAULT_HIDDEN_SIZES
    ) -> PostNonlinearNetwork:
        """Create a network from the flat vector `weights`, in the order of `parameters()`."""
        network = cls(cause_count, hidden_sizes)
        nn.utils.vector_to_parameters(torch.tensor(weights), network.parameters())
        return network

    def get_weights(self) -> np.ndarray:
        """Return the weights as a flat vector, in the order of `parameters()`."""
        return nn.utils.parameters_to_vector(self.parameters()).detach().cpu().numpy()

    def forward(self, causes: Tensor, effect: Tensor) -> tuple[Tensor, Tensor]:
        """Return the noise (equation 3) and the reconstructed `effect`. `causes` has shape (row_count, cause_count)."""
        encoded_effect = self.h(effect[:, None])
        noise = encoded_effect - self.f(causes)
        return noise[:, 0], self.g(encoded_effect)[:, 0]

    def compute_loss_terms(self, causes: Tensor, effect: Tensor) -> tuple[Tensor, Tensor]:
        """Return the independence loss and the reconstruction loss (equation 5)."""
        noise, reconstructed_effect = self(causes, effect)
        return compute_independence_loss(causes, noise), ((effect - reconstructed_effect) ** 2).mean()

    def compute_loss(self, causes: Tensor, effect: Tensor, balance: float) -> Tensor:
        """Return the total loss, in which the reconstruction loss has weight `balance` (equation 6)."""
        independence_loss, reconstruction_loss = self.compute_loss_terms(causes, effect)
        return (1 - balance) * independence_loss + balance * reconstruction_loss


def train_network(
    network: PostNonlinearNetwork,
    training_data: tuple[Tensor, Tensor],
    validation_data: tuple[Tensor, Tensor],
    batch_indices: Tensor,
    learning_rate: float,
    balance: float,
) -> None:
    """Train `network` with Adam, and restore the weights of the epoch with the lowest validation loss.

    Each data set is a pair (causes, effect). `batch_indices` has shape (epoch_count, step_count, batch_size).
    """
    causes, effect = training_data
    optimiser = torch.optim.Adam(network.parameters(), lr=learning_rate)
    best_loss = torch.inf
    best_state = copy.deepcopy(network.state_dict())
    for epoch_batches in batch_indices:
        for row_indices in epoch_batches:
            optimiser.zero_grad()
            network.compute_loss(causes[row_indices], effect[row_indices], balance).backward()
            optimiser.step()
        with torch.no_grad():
            loss = network.compute_loss(*validation_data, balance).item()
        if loss < best_loss:
            best_loss = loss
            best_state = copy.deepcopy(network.state_dict())
    network.load_state_dict(best_state)
