"""A small neural network that corrects the calibrated score, with an output for each band of IoUs."""

from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from reopt.methods.learn.queries import logit, sigmoid
from reopt.support.arrays import Floats
from reopt.support.compiled import kernel, lean_kernel

_HIDDEN = (64, 32)
_BATCH, _EPOCHS, _FEWEST_STEPS, _WARM_UP_STEPS = 256, 8, 200, 20
_LEARNING_RATE = 6e-3
_CLIP = 5.0
"""Standardised features stop here, so that an odd box cannot get an extreme score."""


@dataclass(frozen=True, eq=False)
class Network:
    """Two hidden layers and a straight path. Each layer's last row is its bias."""

    mean: Floats
    spread: Floats
    first: Floats
    second: Floats
    last: Floats
    straight: Floats

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, np.ascontiguousarray(getattr(self, field.name), np.float32))
        features, outputs = len(self.mean), self.last.shape[-1]
        found = [getattr(self, field.name).shape for field in fields(self)]
        if found != [(features,), (features,), *_shapes(features, outputs)] or not (self.spread > 0).all():
            raise ValueError("the network's layers do not fit together")

    def log_odds(self, features: Floats, base: Floats) -> Floats:
        """The odds of a hit, averaged over the bands. A row's result does not depend on the other rows."""
        out = np.empty(len(features))
        _forward(
            features, base, self.mean, self.spread, self.first, self.second, self.last, self.straight, out
        )
        return out


def _shapes(features: int, outputs: int) -> list[tuple[int, int]]:
    layers = [(inputs + 1, width) for inputs, width in pairwise((features, *_HIDDEN, outputs))]
    return [*layers, (features, outputs)]


@lean_kernel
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


@lean_kernel
def _layer(values: Floats, weights: Floats, floor: float, out: Floats) -> None:
    for column in range(len(out)):
        out[column] = weights[len(values), column]
    _add_product(values, weights, out)
    for column in range(len(out)):
        out[column] = max(out[column], floor)


@kernel
def _forward(
    features: Floats,
    base: Floats,
    mean: Floats,
    spread: Floats,
    first: Floats,
    second: Floats,
    last: Floats,
    straight: Floats,
    out: Floats,
) -> None:
    # BLAS would be quicker, but rounds a row differently with the size of the batch.
    inputs, bands = np.empty_like(mean), np.empty_like(last[0])
    wide, narrow = np.empty_like(first[0]), np.empty_like(second[0])
    for row in range(len(features)):
        for column in range(len(inputs)):
            inputs[column] = min(max((features[row, column] - mean[column]) / spread[column], -_CLIP), _CLIP)
        _layer(inputs, first, 0.0, wide)
        _layer(wide, second, 0.0, narrow)
        _layer(narrow, last, -np.inf, bands)
        _add_product(inputs, straight, bands)
        chance = 0.0
        for band in bands:
            chance += 1 / (1 + np.exp(-min(max(band + base[row], -30.0), 30.0))) / len(bands)
        out[row] = np.log(chance / (1 - chance))


def train_network(
    features: Floats, base: Floats, targets: Floats, weights: Floats, hits: float, random: np.random.Generator
) -> Network:
    """Minimise cross-entropy with AdamW. `targets` and `weights` are rows × bands.

    The fewer `hits` there are to learn from, the more noise the inputs get and the faster the weights decay.
    That is what keeps a model from 50 images harmless.
    """
    mean, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
    spread[spread < 1e-4] = 1e9  # A feature that never varied in training stays silent.
    inputs = np.clip((features - mean.astype(np.float32)) / spread.astype(np.float32), -_CLIP, _CLIP)
    noise_level, decay = float(np.clip(12 / hits**0.5, 0.1, 0.9)), float(np.clip(3000 / hits, 1.5, 50))
    batch = min(_BATCH, len(inputs))
    steps = max(_FEWEST_STEPS, _EPOCHS * (len(inputs) // batch))
    base, targets = base.astype(np.float32)[:, None], targets.astype(np.float32)
    weights = (weights / weights.mean() / batch).astype(np.float32)

    shapes = _shapes(inputs.shape[1], targets.shape[1])
    edges = np.cumsum([0, *(rows * columns for rows, columns in shapes)])
    everything = np.zeros((5, edges[-1]), np.float32)
    parameters, gradient, decays, momentum, variance = everything
    layers, slopes, decaying = (
        [
            flat[start:stop].reshape(shape)
            for (start, stop), shape in zip(pairwise(edges), shapes, strict=True)
        ]
        for flat in everything[:3]
    )
    for layer, gain in zip(layers, (0.7, 1.0), strict=False):
        layer[:-1] = random.normal(0, gain / len(layer) ** 0.5, layer[:-1].shape)
    rates = (targets * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-9)
    layers[2][-1] = logit(rates) - logit(rates.mean())
    decays[:] = decay
    for layer in decaying[:3]:
        layer[-1] = 0

    # Drawing fresh noise would take longer than the step itself, so each batch takes a window of one pool.
    pool = noise_level * random.standard_normal(16 * batch * inputs.shape[1], np.float32)
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(steps * batch // len(inputs) + 1)])
    for step in range(1, steps + 1):
        rows = order[(step - 1) * batch : step * batch]
        noisy = inputs[rows]
        start = random.integers(len(pool) - noisy.size)
        noisy += pool[start : start + noisy.size].reshape(noisy.shape)
        _backward(layers, slopes, noisy, base[rows], targets[rows], weights[rows])
        momentum += 0.1 * (gradient - momentum)
        variance += 0.01 * (gradient * gradient - variance)
        direction = momentum / (1 - 0.9**step) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-6)
        rate = _LEARNING_RATE * min(1, step / _WARM_UP_STEPS) * (1 - step / steps)
        parameters -= rate * (direction + decays * parameters)
        if step % 50 == 0:  # Dead units decay into subnormal numbers, which are slow.
            everything[np.abs(everything) < 1e-20] = 0
    return Network(mean, spread, *layers)


def _backward(
    layers: list[Floats], slopes: list[Floats], inputs: Floats, base: Floats, targets: Floats, weights: Floats
) -> None:
    """Write the gradient of one batch's weighted cross-entropy into `slopes`."""
    values = [inputs]
    for layer in layers[:2]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    log_odds = values[2] @ layers[2][:-1] + layers[2][-1] + inputs @ layers[3] + base
    error = (sigmoid(log_odds) - targets) * weights
    slopes[3][:] = inputs.T @ error
    for depth in (2, 1, 0):
        slopes[depth][:-1], slopes[depth][-1] = values[depth].T @ error, error.sum(axis=0)
        if depth:
            error = (error @ layers[depth][:-1].T) * (values[depth] > 0)
