"""The unit of every network here: convolution with bias, batch or group norm, ReLU."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from pmfr import runtime
from pmfr.layers.tensors import Shape, Tensor, float32, gram, product, windows

MOMENTUM = {"batch": 0.99, "torch-batch": 0.9}
EPSILON = {"batch": 1e-3, "torch-batch": 1e-5, "group": 1e-5}
"""Keras's batch norm, and PyTorch's batch and group norm, which the transmission-line paper used."""
GROUPS = 32


def narrowed(width: int, share: float) -> int:
    """A published width at a preset's share of it. Below 32 channels, narrowing costs accuracy and saves no time."""
    return max(min(width, 32), round(width * share))


def units(
    x: Tensor, widths: Sequence[int], share: float, name: str, from_coordinates: bool = False, norm: str = "batch"
) -> Tensor:
    """A chain of units. One that reads coordinates stays in float32: bfloat16 has steps of 3 cm at 5 m."""
    for number, width in enumerate(widths, 1):
        dtype = "float32" if from_coordinates and number == 1 else None
        x = Unit(narrowed(width, share), norm=norm, dtype=dtype, name=f"{name}_{number}")(x)
    return x


def logits_layer(classes: int) -> keras.Layer:
    """Every network's last layer. Fine-tuning finds it by its name."""
    return keras.layers.Dense(classes, dtype="float32", name="logits")


@keras.saving.register_keras_serializable("pmfr")
class Unit(keras.Layer):
    """Takes a tensor, or a list that stands for its concatenation. The list may hold, beside per-point features:

    - a (blocks, channels) tensor, as if tiled over the points. It is multiplied once a block.
    - SHDA's output, as if its gates had been applied. They are applied to the kernel and the product instead.
    """

    def __init__(self, width: int, size: int = 1, rate: int = 1, norm: str = "batch", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if width < 1 or rate < 1 or size % 2 == 0:
            raise ValueError(f"expected a positive width and rate and an odd size, received {width}, {rate}, {size}")
        if norm not in EPSILON:
            raise ValueError(f"expected a norm among {', '.join(EPSILON)}, received {norm!r}")
        self.width, self.size, self.rate, self.norm = width, size, rate, norm

    def build(self, shape: Shape) -> None:
        def vector(name: str, start: str, **kwargs: Any) -> Tensor:
            return self.add_weight((self.width,), start, name=name, autocast=False, **kwargs)

        shape = (self.size, self.input_channels(shape), self.width)
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel", autocast=False)
        self.bias, self.gamma, self.beta = vector("bias", "zeros"), vector("gamma", "ones"), vector("beta", "zeros")
        if self.norm == "group":
            return
        tracked: dict[str, Any] = {"trainable": False, "aggregation": "only_first_replica"}
        self.moving_mean = vector("moving_mean", "zeros", **tracked)
        self.moving_variance = vector("moving_variance", "ones", **tracked)
        self.batches = self.add_weight((), "zeros", name="batches", autocast=False, **tracked)

    def call(self, inputs: Any, training: bool = False) -> Tensor:
        inputs = windows(inputs, self.size, self.rate) if self.size > 1 else inputs
        kernel = ops.reshape(self.kernel, (-1, self.width))
        projected = None
        if self.norm == "group":
            projected = self.project(inputs, kernel)
            mean, variance = _group_moments(projected, self.bias)
        elif not training:
            mean, variance = self.moving_mean, self.moving_variance
        else:
            if ops.is_tensor(inputs) and self.width >= 4 * kernel.shape[0]:
                mean, variance = _moments_from_input(inputs, kernel)
            else:
                projected = self.project(inputs, kernel)
                mean, variance = _moments(projected)
            mean = mean + self.bias
            self._track(mean, variance * self._variance_correction(inputs if projected is None else projected))
        scale = self.gamma * ops.rsqrt(variance + EPSILON[self.norm])
        shift = self.beta + (self.bias - mean) * scale
        if projected is None:  # The statistics are known beforehand, so batch norm folds into the kernel.
            return ops.cast(ops.relu(self.project(inputs, kernel * scale) + shift), self.compute_dtype)
        return ops.cast(ops.relu(projected * scale + shift), self.compute_dtype)

    def input_channels(self, shape: Shape) -> int:
        return sum(part[-1] for part in _feature_shapes(shape))

    def project(self, inputs: Any, kernel: Tensor) -> Tensor:
        terms, start = [], 0
        for part in inputs if isinstance(inputs, list) else [inputs]:
            features = part["features"] if isinstance(part, dict) else part
            rows, start = kernel[start : start + features.shape[-1]], start + features.shape[-1]
            if isinstance(part, dict):
                gated_rows = float32(part["channel_gate"])[..., None] * rows
                terms.append(product(features, gated_rows) * float32(part["point_gate"]))
            else:
                terms.append(product(features, rows))
        rank = max(len(term.shape) for term in terms)
        terms = [term if len(term.shape) == rank else term[:, None] for term in terms]
        return sum(terms[1:], terms[0])

    def _variance_correction(self, x: Tensor) -> Tensor:
        """PyTorch tracks the unbiased variance, which in a head at batch 2 is twice the batch's own."""
        if self.norm == "batch":
            return 1
        count = float32(ops.shape(x)[0]) * math.prod(x.shape[1:-1]) * runtime.replicas()
        return count / (count - 1)

    def _track(self, mean: Tensor, variance: Tensor) -> None:
        """The first batch replaces the start values. For 800 more, the averages keep up with fast-changing weights."""
        rate = ops.maximum(1 - MOMENTUM[self.norm], 8 / (8 + self.batches))
        for average, value in [(self.moving_mean, mean), (self.moving_variance, variance)]:
            average.assign(average + (value - average) * rate)
        self.batches.assign(self.batches + 1)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*max(_feature_shapes(shape), key=len)[:-1], self.width)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"width": self.width, "size": self.size, "rate": self.rate, "norm": self.norm}


def _feature_shapes(shape: Shape) -> list[Shape]:
    parts = shape if isinstance(shape, list | tuple) and isinstance(shape[-1], list | tuple | dict) else [shape]
    return [part["features"] if isinstance(part, dict) else part for part in parts]


def _moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """In one pass. Measuring from a rough mean, and adding up block by block, keeps them accurate."""

    def mean(blocks: Tensor) -> Tensor:
        return runtime.mean_across_devices(ops.mean(ops.mean(blocks, 1), 0))

    blocks = ops.reshape(x, (-1, math.prod(x.shape[1:-1]), x.shape[-1]))
    rough = ops.stop_gradient(mean(blocks[:, :4]))
    rest = mean(blocks - rough)
    return rough + rest, ops.relu(mean(ops.square(blocks - rough)) - rest * rest)


def _group_moments(x: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Of `x + bias`, over each sample's points and each group of channels. Narrowed layers have fewer groups."""
    width = x.shape[-1]
    groups = math.gcd(GROUPS if width >= 2 * GROUPS else GROUPS // 4, width)

    def over_group(channels: Tensor) -> Tensor:
        grouped = ops.mean(ops.reshape(channels, (-1, groups, width // groups)), 2)
        return ops.repeat(grouped, width // groups, 1)

    samples = ops.reshape(x, (-1, math.prod(x.shape[1:-1]), width))
    rough = ops.stop_gradient(samples[:, :1])
    rest = ops.mean(samples - rough, 1)
    within, channel_mean = ops.relu(ops.mean(ops.square(samples - rough), 1) - rest * rest), rough[:, 0] + rest + bias
    mean = over_group(channel_mean)
    variance = over_group(within + ops.square(channel_mean - mean))
    shape = (-1, *[1] * (len(x.shape) - 2), width)
    return ops.reshape(mean, shape), ops.reshape(variance, shape)


def _moments_from_input(x: Tensor, kernel: Tensor) -> tuple[Tensor, Tensor]:
    """The moments of `x @ kernel` from the mean and covariance of `x`, with no pass over the much wider product."""
    rows = ops.reshape(x, (-1, x.shape[-1]))
    mean = runtime.mean_across_devices(ops.mean(float32(rows), 0))
    # A constant shift does not change a covariance, so no gradient need flow through it.
    centred = rows - ops.cast(ops.stop_gradient(mean), x.dtype)
    count = float32(ops.shape(x)[0]) * math.prod(x.shape[1:-1])
    covariance = runtime.mean_across_devices(float32(gram(centred)) / count)
    return ops.sum(mean[:, None] * kernel, 0), ops.relu(ops.sum(ops.matmul(covariance, kernel) * kernel, 0))
