"""Each schedule of a recipe, as an optimiser. Published epochs are taken as shares of the run."""

import math
from typing import Any

import keras
from keras import ops
from keras.optimizers import schedules

from pmfr.layers.tensors import Tensor
from pmfr.training.presets import Recipe

WEIGHT_DECAY = 1e-4
"""The transmission-line paper's, in PyTorch's sense: added to the gradient of a loss in nats."""


def optimiser(recipe: Recipe, steps: int, model: keras.Model) -> keras.Optimizer:
    """The transmission-line paper's two schedules also put its weight decay on the model."""
    rate, warmup = recipe.learning_rate, steps // 30
    if recipe.schedule in ("stepped", "sgd"):
        for weight in model.trainable_weights:
            weight.regularizer = keras.regularizers.L2(WEIGHT_DECAY / 2 / math.log(2))
    if recipe.schedule == "sgd":  # Our loss is in bits, which makes its gradient larger.
        return keras.optimizers.SGD(_WarmUpAndDecay(rate * math.log(2), steps), momentum=0.9)
    if recipe.schedule == "stepped":
        return keras.optimizers.Adam(schedules.ExponentialDecay(rate, steps / 10, 0.7, staircase=True))
    if recipe.schedule == "exponential":
        return keras.optimizers.Adam(schedules.ExponentialDecay(rate, max(1, steps - 1), 0.1))
    if not warmup:
        return keras.optimizers.Adam(schedules.CosineDecay(rate, steps, 0.01))
    return keras.optimizers.Adam(schedules.CosineDecay(rate / 10, steps - warmup, 0.01, "cosine", rate, warmup))


class _WarmUpAndDecay(schedules.LearningRateSchedule):
    """Of 100 epochs, ten rise to `rate`, and each later one multiplies it by 0.99."""

    def __init__(self, rate: float, steps: int) -> None:
        self._rate, self._steps = rate, steps

    def __call__(self, step: Tensor) -> Tensor:
        epoch = (ops.cast(step, "float32") + 1) * 100 / self._steps
        return self._rate * ops.minimum(epoch / 10, ops.power(0.99, ops.floor(ops.relu(epoch - 10))))

    def get_config(self) -> dict[str, Any]:
        return {"rate": self._rate, "steps": self._steps}
