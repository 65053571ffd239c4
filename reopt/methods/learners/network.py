"""A small neural network: two hidden layers, and a linear path beside them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel, subroutine

_HIDDEN = (64, 32)
_BATCH, _FEWEST_STEPS, _MOST_STEPS, _WARM_UP_STEPS = 256, 250, 3000, 20
_LEARNING_RATE = 6e-3
_CLIP = 5.0
"""Standardised features stop here, so that an odd box cannot get an extreme output."""

Gradient = Callable[[Floats, Ints], Floats]
"""From the outputs for some rows, and which rows those are, to the loss's slope in each output."""


@dataclass(frozen=True, eq=False)
class Network:
    """The features' `mean` and `spread`, and the weights. Each layer's last row is its bias."""

    mean: Floats
    spread: Floats
    first: Floats
    second: Floats
    last: Floats
    linear: Floats

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, np.array(getattr(self, field.name), np.float32, order="C"))
        found = [getattr(self, field.name).shape for field in fields(self)]
        expected = [(self.inputs,), (self.inputs,), *layer_shapes(self.inputs, self.last.shape[-1])]
        if found != expected or not (self.spread > 0).all():
            raise ValueError("the network's layers do not fit together")

    @property
    def inputs(self) -> int:
        """How many features it reads."""
        return len(self.mean)

    def outputs(self, features: Floats) -> Floats:
        """float32 rows × outputs. A row's result does not depend on the other rows."""
        out = np.empty((len(features), self.last.shape[1]), np.float32)
        _forward(features, self.mean, self.spread, self.first, self.second, self.last, self.linear, out)
        return out


def layer_shapes(features: int, outputs: int) -> list[tuple[int, int]]:
    """Of the three layers and the linear path."""
    layers = [(inputs + 1, width) for inputs, width in pairwise((features, *_HIDDEN, outputs))]
    return [*layers, (features, outputs)]


@subroutine
def _add_product(values: Floats, weights: Floats, out: Floats) -> None:
    # Four rows a pass, added in their order, so that `out` is loaded and stored a quarter as often.
    whole = len(values) // 4 * 4
    for row in range(0, whole, 4):
        a, b, c, d = values[row], values[row + 1], values[row + 2], values[row + 3]
        for column in range(len(out)):
            total = out[column] + a * weights[row, column] + b * weights[row + 1, column]
            out[column] = total + c * weights[row + 2, column] + d * weights[row + 3, column]
    for row in range(whole, len(values)):
        value = values[row]
        for column in range(len(out)):
            out[column] += value * weights[row, column]


@subroutine
def _layer(values: Floats, weights: Floats, floor: float, out: Floats) -> None:
    for column in range(len(out)):
        out[column] = weights[len(values), column]
    _add_product(values, weights, out)
    for column in range(len(out)):
        out[column] = max(out[column], floor)


@kernel
def _forward(
    features: Floats,
    mean: Floats,
    spread: Floats,
    first: Floats,
    second: Floats,
    last: Floats,
    linear: Floats,
    out: Floats,
) -> None:
    # BLAS would be quicker, but rounds a row differently with the size of the batch.
    inputs, wide, narrow = np.empty_like(mean), np.empty_like(first[0]), np.empty_like(second[0])
    for row in range(len(features)):
        for column in range(len(inputs)):
            inputs[column] = min(max((features[row, column] - mean[column]) / spread[column], -_CLIP), _CLIP)
        _layer(inputs, first, 0.0, wide)
        _layer(wide, second, 0.0, narrow)
        _layer(narrow, last, -np.inf, out[row])
        _add_product(inputs, linear, out[row])


@dataclass(frozen=True)
class Regularisation:
    """What keeps a network harmless when there is little to learn from."""

    noise: float
    """Added to the standardised features, in standard deviations."""
    decay: float
    epochs: int


def train_network(
    features: Floats,
    gradient: Gradient,
    weights: Floats,
    bias: Floats,
    regularisation: Regularisation,
    random: np.random.Generator,
) -> Network:
    """Minimise a loss with AdamW. `weights` weigh rows × outputs, and the outputs start at `bias`."""
    mean, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
    spread[spread < 1e-4] = 1e9  # A feature that never varied in training stays silent.
    inputs = np.clip((features - mean.astype(np.float32)) / spread.astype(np.float32), -_CLIP, _CLIP)
    batch = min(_BATCH, len(inputs))
    steps = int(np.clip(regularisation.epochs * (len(inputs) // batch), _FEWEST_STEPS, _MOST_STEPS))
    weights = (weights / weights.mean() / batch).astype(np.float32)

    # All parameters lie in one flat array, so that a step of AdamW is a few calls.
    shapes = layer_shapes(inputs.shape[1], len(bias))
    edges = np.cumsum([0, *(rows * columns for rows, columns in shapes)])
    state = np.zeros((5, edges[-1]), np.float32)
    layers, slopes, decays = (
        [
            flat[start:stop].reshape(shape)
            for (start, stop), shape in zip(pairwise(edges), shapes, strict=True)
        ]
        for flat in state[:3]
    )
    for layer, gain in zip(layers, (0.7, 1.0), strict=False):
        layer[:-1] = random.normal(0, gain / len(layer) ** 0.5, layer[:-1].shape)
    layers[2][-1] = bias
    state[2] = regularisation.decay
    for layer in decays[:3]:
        layer[-1] = 0

    # Drawing fresh noise would take longer than the step itself, so each batch takes a window of one pool.
    pool = regularisation.noise * random.standard_normal(16 * batch * inputs.shape[1], np.float32)
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(steps * batch // len(inputs) + 1)])
    for step in range(1, steps + 1):
        rows = order[(step - 1) * batch : step * batch]
        noisy = inputs.take(rows, axis=0)
        start = random.integers(len(pool) - noisy.size)
        noisy += pool[start : start + noisy.size].reshape(noisy.shape)
        backpropagate(layers, slopes, noisy, lambda out, rows=rows: gradient(out, rows) * weights[rows])  # type: ignore[misc]
        _adamw(state, step, _LEARNING_RATE * min(1, step / _WARM_UP_STEPS) * (1 - step / steps))
    # Half precision loses nothing that matters, and halves a stored model.
    return Network(mean, spread, *(layer.astype(np.float16) for layer in layers))


@kernel
def _adamw(state: Floats, step: int, rate: float) -> None:
    parameters, gradient, decay, momentum, variance = state[0], state[1], state[2], state[3], state[4]
    real = np.float32
    momentum_scale, variance_scale = real(1 / (1 - 0.9**step)), real(1 / (1 - 0.99**step))
    for at in range(len(parameters)):
        # The tiny terms keep dead units from decaying into subnormal numbers, which are slow.
        momentum[at] += real(0.1) * (gradient[at] - momentum[at]) + real(1e-20)
        variance[at] += real(0.01) * (gradient[at] * gradient[at] - variance[at]) + real(1e-20)
        direction = momentum[at] * momentum_scale / (np.sqrt(variance[at] * variance_scale) + real(1e-6))
        parameters[at] -= real(rate) * (direction + decay[at] * parameters[at])


def backpropagate(
    layers: list[Floats], slopes: list[Floats], inputs: Floats, gradient: Callable[[Floats], Floats]
) -> None:
    """Write the slope of one batch's loss in each weight into `slopes`."""
    values = [inputs]
    for layer in layers[:2]:
        hidden = values[-1] @ layer[:-1]
        hidden += layer[-1]
        values.append(np.maximum(hidden, 0, out=hidden))
    error = gradient(values[2] @ layers[2][:-1] + layers[2][-1] + inputs @ layers[3])
    np.matmul(inputs.T, error, out=slopes[3])
    ones = np.ones(len(inputs), inputs.dtype)
    for depth in (2, 1, 0):
        np.matmul(values[depth].T, error, out=slopes[depth][:-1])
        np.matmul(ones, error, out=slopes[depth][-1])
        if depth:
            error = error @ layers[depth][:-1].T
            error *= values[depth] > 0
