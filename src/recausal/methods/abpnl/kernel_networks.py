"""Forward and backward passes of a perceptron with two hidden layers, on a batch of 64 rows.

`activations` and `unit_gradients` have a row of 64 values per unit: first hidden layer, second hidden layer, output.
A `layer` is a flat view that starts with the weight matrix, of shape (fan_out, fan_in), followed by the biases.
"""

import numpy as np

from recausal.methods.abpnl.architecture import HIDDEN_UNIT_COUNT, LEAKY_RELU_SLOPE
from recausal.runtime.jit import jit_inline_strict_fp
from recausal.runtime.simd import (
    Float32x64,
    broadcast_scalar,
    fma,
    load_block,
    maximum,
    reduce_dot,
    reduce_sum,
    select_if_positive,
    store_block,
)

OUTPUT_UNIT_INDEX = 2 * HIDDEN_UNIT_COUNT
ACTIVATION_ROW_COUNT = OUTPUT_UNIT_INDEX + 1
F_NETWORK_INDEX = 0
H_NETWORK_INDEX = 1
G_NETWORK_INDEX = 2


@jit_inline_strict_fp
def split_layers(weights: np.ndarray, input_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return views of one perceptron's `weights` that start at its first, second and output layers."""
    second_offset = (input_count + 1) * HIDDEN_UNIT_COUNT
    output_offset = second_offset + (HIDDEN_UNIT_COUNT + 1) * HIDDEN_UNIT_COUNT
    return weights, weights[second_offset:], weights[output_offset:]


@jit_inline_strict_fp
def split_networks(weights: np.ndarray, cause_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return views of `weights` that start at the perceptrons f, h and g."""
    non_input_weight_count = (HIDDEN_UNIT_COUNT + 3) * HIDDEN_UNIT_COUNT + 1
    h_offset = cause_count * HIDDEN_UNIT_COUNT + non_input_weight_count
    g_offset = (cause_count + 1) * HIDDEN_UNIT_COUNT + 2 * non_input_weight_count
    return weights, weights[h_offset:], weights[g_offset:]


@jit_inline_strict_fp
def compute_preactivation(layer: np.ndarray, inputs: np.ndarray, fan_in: int, fan_out: int, unit: int) -> Float32x64:
    """Return the bias of `unit` plus its weighted sum of `inputs`."""
    preactivation = broadcast_scalar(layer[fan_in * fan_out + unit])
    for input_index in range(fan_in):
        preactivation = fma(layer[unit * fan_in + input_index], load_block(inputs, input_index), preactivation)
    return preactivation


@jit_inline_strict_fp
def compute_hidden_activations(layer: np.ndarray, inputs: np.ndarray, fan_in: int, out: np.ndarray) -> None:
    """Store the leaky ReLU activations of a hidden `layer` in `out`."""
    for unit in range(HIDDEN_UNIT_COUNT):
        preactivation = compute_preactivation(layer, inputs, fan_in, HIDDEN_UNIT_COUNT, unit)
        store_block(out, unit, maximum(preactivation, LEAKY_RELU_SLOPE * preactivation))


@jit_inline_strict_fp
def run_forward_pass(weights: np.ndarray, inputs: np.ndarray, input_count: int, activations: np.ndarray) -> None:
    """Fill the `activations` of one perceptron."""
    first_layer, second_layer, output_layer = split_layers(weights, input_count)
    second_activations = activations[HIDDEN_UNIT_COUNT:]
    compute_hidden_activations(first_layer, inputs, input_count, activations)
    compute_hidden_activations(second_layer, activations, HIDDEN_UNIT_COUNT, second_activations)
    output = compute_preactivation(output_layer, second_activations, HIDDEN_UNIT_COUNT, 1, 0)
    store_block(activations, OUTPUT_UNIT_INDEX, output)


@jit_inline_strict_fp
def run_forward_passes(
    weights: np.ndarray, cause_values: np.ndarray, effect_values: np.ndarray, activations: np.ndarray
) -> None:
    """Fill the `activations` of f(causes), h(effect) and g(h(effect)) (figure 1)."""
    f_weights, h_weights, g_weights = split_networks(weights, len(cause_values))
    run_forward_pass(f_weights, cause_values, len(cause_values), activations[F_NETWORK_INDEX])
    run_forward_pass(h_weights, effect_values, 1, activations[H_NETWORK_INDEX])
    run_forward_pass(g_weights, activations[H_NETWORK_INDEX, OUTPUT_UNIT_INDEX:], 1, activations[G_NETWORK_INDEX])


@jit_inline_strict_fp
def load_output(activations: np.ndarray, network_index: int) -> Float32x64:
    """Return the output of the perceptron f, h or g after `run_forward_passes`."""
    return load_block(activations[network_index], OUTPUT_UNIT_INDEX)


@jit_inline_strict_fp
def compute_layer_gradient(
    unit_gradients: np.ndarray, inputs: np.ndarray, fan_in: int, fan_out: int, out: np.ndarray
) -> None:
    """Store in `out` the gradient with respect to a layer's weights and biases."""
    for unit in range(fan_out):
        unit_gradient = load_block(unit_gradients, unit)
        out[fan_in * fan_out + unit] = reduce_sum(unit_gradient)
        for input_index in range(fan_in):
            out[unit * fan_in + input_index] = reduce_dot(unit_gradient, load_block(inputs, input_index))


@jit_inline_strict_fp
def compute_input_gradient(
    layer: np.ndarray, unit_gradients: np.ndarray, fan_in: int, fan_out: int, input_index: int
) -> Float32x64:
    """Return the gradient with respect to one input of `layer`."""
    gradient = layer[input_index] * load_block(unit_gradients, 0)
    for unit in range(1, fan_out):
        gradient = fma(layer[unit * fan_in + input_index], load_block(unit_gradients, unit), gradient)
    return gradient


@jit_inline_strict_fp
def compute_hidden_gradients(
    layer: np.ndarray, unit_gradients: np.ndarray, fan_out: int, activations: np.ndarray, out: np.ndarray
) -> None:
    """Store in `out` the gradients with respect to the preactivations of the hidden units that feed `layer`."""
    for unit in range(HIDDEN_UNIT_COUNT):
        gradient = compute_input_gradient(layer, unit_gradients, HIDDEN_UNIT_COUNT, fan_out, unit)
        store_block(out, unit, select_if_positive(load_block(activations, unit), gradient, LEAKY_RELU_SLOPE * gradient))


@jit_inline_strict_fp
def run_backward_pass(
    weights: np.ndarray,
    inputs: np.ndarray,
    input_count: int,
    activations: np.ndarray,
    unit_gradients: np.ndarray,
    weight_gradient: np.ndarray,
) -> None:
    """Backpropagate `unit_gradients[OUTPUT_UNIT_INDEX]` to the other `unit_gradients` and to `weight_gradient`."""
    _, second_layer, output_layer = split_layers(weights, input_count)
    first_layer_gradient, second_layer_gradient, output_layer_gradient = split_layers(weight_gradient, input_count)
    second_activations = activations[HIDDEN_UNIT_COUNT:]
    second_unit_gradients = unit_gradients[HIDDEN_UNIT_COUNT:]
    output_gradient = unit_gradients[OUTPUT_UNIT_INDEX:]
    compute_layer_gradient(output_gradient, second_activations, HIDDEN_UNIT_COUNT, 1, output_layer_gradient)
    compute_hidden_gradients(output_layer, output_gradient, 1, second_activations, second_unit_gradients)
    compute_layer_gradient(
        second_unit_gradients, activations, HIDDEN_UNIT_COUNT, HIDDEN_UNIT_COUNT, second_layer_gradient
    )
    compute_hidden_gradients(second_layer, second_unit_gradients, HIDDEN_UNIT_COUNT, activations, unit_gradients)
    compute_layer_gradient(unit_gradients, inputs, input_count, HIDDEN_UNIT_COUNT, first_layer_gradient)
