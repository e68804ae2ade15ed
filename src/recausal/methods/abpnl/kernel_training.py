"""The fused training loop. It trains many models on the same batches, so that they share each Gram matrix."""

from typing import NamedTuple

import numpy as np

from recausal.methods.abpnl.architecture import HIDDEN_UNIT_COUNT
from recausal.methods.abpnl.kernel_hsic import (
    DIAGONAL_COUNT,
    centre_gram_diagonals,
    compute_batch_hsic,
    compute_gram_diagonals,
    compute_hsic_gradient,
    standardise_batch,
)
from recausal.methods.abpnl.kernel_networks import (
    ACTIVATION_ROW_COUNT,
    F_NETWORK_INDEX,
    G_NETWORK_INDEX,
    H_NETWORK_INDEX,
    OUTPUT_UNIT_INDEX,
    compute_input_gradient,
    load_output,
    run_backward_pass,
    run_forward_passes,
    split_networks,
)
from recausal.runtime.jit import jit_entry_strict_fp, jit_inline_strict_fp, jit_internal
from recausal.runtime.simd import SIMD_WIDTH, allocate_aligned_zeros, load_block, reduce_dot, sqrt, store_block

# PyTorch's defaults for Adam.
ADAM_BETA_1 = 0.9
ADAM_BETA_2 = 0.999
ADAM_EPSILON = 1e-8


class TrainingWorkspace(NamedTuple):
    """Buffers for one batch. The first three are indexed by variable, and the others are reused by each model."""

    batch_values: np.ndarray
    centred_grams: np.ndarray
    gram_traces: np.ndarray
    cause_values: np.ndarray
    activations: np.ndarray
    unit_gradients: np.ndarray
    noise_gram: np.ndarray
    ring_buffer: np.ndarray


@jit_internal
def allocate_workspace(variable_count: int, cause_count: int) -> TrainingWorkspace:
    return TrainingWorkspace(
        allocate_aligned_zeros(variable_count, SIMD_WIDTH),
        allocate_aligned_zeros(variable_count, DIAGONAL_COUNT * SIMD_WIDTH),
        np.zeros(variable_count),
        allocate_aligned_zeros(cause_count, SIMD_WIDTH),
        allocate_aligned_zeros(3 * ACTIVATION_ROW_COUNT, SIMD_WIDTH).reshape(3, ACTIVATION_ROW_COUNT, SIMD_WIDTH),
        allocate_aligned_zeros(ACTIVATION_ROW_COUNT, SIMD_WIDTH),
        allocate_aligned_zeros(DIAGONAL_COUNT, SIMD_WIDTH),
        allocate_aligned_zeros(2, SIMD_WIDTH),
    )


@jit_inline_strict_fp
def gather_batch(
    columns: np.ndarray, row_indices: np.ndarray, variables: np.ndarray, workspace: TrainingWorkspace
) -> None:
    """Copy the values of `variables` at `row_indices` into `workspace`."""
    for variable in variables:
        for index in range(SIMD_WIDTH):
            workspace.batch_values[variable, index] = columns[variable, row_indices[index]]


@jit_inline_strict_fp
def compute_centred_grams(causes: np.ndarray, workspace: TrainingWorkspace) -> None:
    """Store in `workspace` the centred Gram matrix of each of `causes`, and its trace."""
    for cause in causes:
        standardise_batch(load_block(workspace.batch_values, cause), workspace.ring_buffer)
        compute_gram_diagonals(workspace.ring_buffer, workspace.centred_grams[cause])
        workspace.gram_traces[cause] = centre_gram_diagonals(workspace.centred_grams[cause], workspace.ring_buffer)


@jit_inline_strict_fp
def find_most_dependent_cause(causes: np.ndarray, workspace: TrainingWorkspace) -> tuple[int, float]:
    """Return the cause that has the largest HSIC with the noise, and that HSIC (equation 8)."""
    most_dependent_cause = causes[0]
    max_hsic = -np.inf
    for cause in causes:
        hsic = compute_batch_hsic(workspace.centred_grams[cause], workspace.gram_traces[cause], workspace.noise_gram)
        if hsic > max_hsic:
            most_dependent_cause = cause
            max_hsic = hsic
    return most_dependent_cause, max_hsic


@jit_inline_strict_fp
def compute_loss_and_gradient(
    weights: np.ndarray,
    effect: int,
    causes: np.ndarray,
    balance: float,
    workspace: TrainingWorkspace,
    gradient: np.ndarray,
) -> float:
    """Return the loss (equation 6) on the batch in `workspace`, and store its `gradient` with respect to `weights`."""
    activations = workspace.activations
    unit_gradients = workspace.unit_gradients
    cause_values = workspace.cause_values
    effect_values = workspace.batch_values[effect:]
    for index in range(len(causes)):
        store_block(cause_values, index, load_block(workspace.batch_values, causes[index]))
    run_forward_passes(weights, cause_values, effect_values, activations)

    noise = load_output(activations, H_NETWORK_INDEX) - load_output(activations, F_NETWORK_INDEX)
    scale_factor = standardise_batch(noise, workspace.ring_buffer)
    compute_gram_diagonals(workspace.ring_buffer, workspace.noise_gram)
    most_dependent_cause, independence_loss = find_most_dependent_cause(causes, workspace)
    noise_gradient = (1 - balance) * compute_hsic_gradient(
        workspace.centred_grams[most_dependent_cause], workspace.noise_gram, workspace.ring_buffer, scale_factor
    )
    errors = load_output(activations, G_NETWORK_INDEX) - load_block(effect_values, 0)

    f_weights, h_weights, g_weights = split_networks(weights, len(causes))
    f_gradient, h_gradient, g_gradient = split_networks(gradient, len(causes))
    encoded_effect = activations[H_NETWORK_INDEX, OUTPUT_UNIT_INDEX:]
    store_block(unit_gradients, OUTPUT_UNIT_INDEX, errors * (2 * balance / SIMD_WIDTH))
    run_backward_pass(g_weights, encoded_effect, 1, activations[G_NETWORK_INDEX], unit_gradients, g_gradient)
    g_input_gradient = compute_input_gradient(g_weights, unit_gradients, 1, HIDDEN_UNIT_COUNT, 0)
    store_block(unit_gradients, OUTPUT_UNIT_INDEX, noise_gradient + g_input_gradient)
    run_backward_pass(h_weights, effect_values, 1, activations[H_NETWORK_INDEX], unit_gradients, h_gradient)
    store_block(unit_gradients, OUTPUT_UNIT_INDEX, 0.0 - noise_gradient)
    run_backward_pass(f_weights, cause_values, len(causes), activations[F_NETWORK_INDEX], unit_gradients, f_gradient)
    return (1 - balance) * independence_loss + balance * reduce_dot(errors, errors) / SIMD_WIDTH


@jit_inline_strict_fp
def apply_adam_step(
    weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step_size: float, second_moment_correction: float
) -> None:
    """Update `weights` and `moments` (Kingma and Ba 2015, Algorithm 1). `step_size` corrects the first moment."""
    for block in range(len(weights) // SIMD_WIDTH):
        block_gradient = load_block(gradient, block)
        first_moment = ADAM_BETA_1 * load_block(moments[0], block) + (1 - ADAM_BETA_1) * block_gradient
        second_moment = (
            ADAM_BETA_2 * load_block(moments[1], block) + (1 - ADAM_BETA_2) * block_gradient * block_gradient
        )
        store_block(moments[0], block, first_moment)
        store_block(moments[1], block, second_moment)
        step = step_size * first_moment / (sqrt(second_moment * second_moment_correction) + ADAM_EPSILON)
        store_block(weights, block, load_block(weights, block) - step)


@jit_inline_strict_fp
def copy_weights(weights: np.ndarray, out: np.ndarray) -> None:
    for block in range(len(weights) // SIMD_WIDTH):
        store_block(out, block, load_block(weights, block))


@jit_entry_strict_fp
def train_networks(
    columns: np.ndarray,
    effects: np.ndarray,
    causes: np.ndarray,
    unique_causes: np.ndarray,
    unique_variables: np.ndarray,
    initial_weights: np.ndarray,
    batch_indices: np.ndarray,
    learning_rate: float,
    balance: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weights at [model, epoch], and each model's loss and gradient on the last batch.

    `effects`, `causes` and `initial_weights` are indexed by model, and the weights are padded to whole blocks.
    `unique_causes` and `unique_variables` are the unions over all models, without and with the effects.
    """
    model_count, weight_count = initial_weights.shape
    weight_history = np.empty((model_count, len(batch_indices), weight_count), np.float32)
    losses = np.zeros(model_count)
    gradients = allocate_aligned_zeros(model_count, weight_count)
    weights = allocate_aligned_zeros(model_count, weight_count)
    moments = allocate_aligned_zeros(2 * model_count, weight_count).reshape(model_count, 2, weight_count)
    for model in range(model_count):
        copy_weights(initial_weights[model], weights[model])
    workspace = allocate_workspace(len(columns), causes.shape[1])
    beta_1_power = 1.0
    beta_2_power = 1.0
    for epoch in range(len(batch_indices)):
        for row_indices in batch_indices[epoch]:
            gather_batch(columns, row_indices, unique_variables, workspace)
            compute_centred_grams(unique_causes, workspace)
            beta_1_power *= ADAM_BETA_1
            beta_2_power *= ADAM_BETA_2
            step_size = learning_rate / (1 - beta_1_power)
            second_moment_correction = 1 / (1 - beta_2_power)
            for model in range(model_count):
                losses[model] = compute_loss_and_gradient(
                    weights[model], effects[model], causes[model], balance, workspace, gradients[model]
                )
                apply_adam_step(weights[model], gradients[model], moments[model], step_size, second_moment_correction)
        for model in range(model_count):
            copy_weights(weights[model], weight_history[model, epoch])
    return weight_history, losses, gradients
