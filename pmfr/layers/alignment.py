"""The last step of PointNet's T-Net."""

import math
from typing import Any

import keras
from keras import ops

from pmfr.layers.tensors import Shape, Tensor, float32, product


@keras.saving.register_keras_serializable("pmfr")
class Align(keras.Layer):
    """From [features, a summary of them], the features times a predicted matrix, which starts as the identity.

    `orthogonality` weighs PointNet's penalty on that matrix, against a cross-entropy in nats.
    """

    def __init__(self, orthogonality: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.orthogonality = orthogonality

    def build(self, shapes: Shape) -> None:
        entries = shapes[0][-1] ** 2
        self.kernel = self.add_weight((shapes[1][-1], entries), "zeros", name="kernel", autocast=False)
        self.bias = self.add_weight((entries,), "zeros", name="bias", autocast=False)

    def call(self, inputs: list[Tensor]) -> Tensor:
        features, summary = inputs
        identity = ops.eye(features.shape[-1])
        matrix = ops.reshape(product(summary, self.kernel) + self.bias, (-1, *identity.shape)) + identity
        if self.orthogonality:
            excess = ops.square(float32(ops.matmul(matrix, ops.swapaxes(matrix, 1, 2))) - identity)
            self.add_loss(self.orthogonality / math.log(2) * ops.mean(ops.sum(excess, (1, 2))))
        return ops.cast(product(features, matrix), self.compute_dtype)

    def compute_output_shape(self, shapes: Shape) -> Shape:
        return shapes[0]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"orthogonality": self.orthogonality}
