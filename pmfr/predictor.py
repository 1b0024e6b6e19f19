"""A trained network with its classes and its sampler: what segmenters and classifiers share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from data_prep.classes import ClassTable
from data_prep.errors import PmfrError, reading
from data_prep.prefetch import mapped_ahead
from data_prep.sampler import Inputs, Sampler, Samples, in_batches
from pmfr import runtime
from pmfr.model_file import ModelFile

if TYPE_CHECKING:
    from pmfr.models import Network

CPU_BATCH_POINTS = 8_192
GPU_BATCH_POINTS = 65_536


class Predictor:
    """`model` is the Keras model, `classes` its class table, and `sampler` its recipe for samples."""

    labels_objects: bool | None = None

    def __init__(self, model: "Network", batch_size: int | None = None) -> None:
        from pmfr.models import find_model

        config = model.get_config()
        spec = find_model(config["model"])
        model.jit_compile = spec.uses_xla()
        self.model, self._metadata = model, config["metadata"]
        self.classes = ClassTable.from_dict(self._metadata["classes"])
        self.sampler: Sampler = spec.sampler(**self._metadata["sampler"])
        points = GPU_BATCH_POINTS if runtime.gpus() else CPU_BATCH_POINTS
        self.batch_size = batch_size or max(1, points // self.sampler.points)

    @classmethod
    def load(
        cls, model: str | Path | None, precision: str = "auto", batch_size: int | None = None, experiment: bool = False
    ) -> Self:
        """Only an `experiment` may load a model that was trained with a point order that leaks the labels."""
        file = ModelFile(model, cls.labels_objects)
        with runtime.precision(precision), reading(file.path, "a pmfr model"):
            from pmfr.models import Network

            network = Network.from_config(file.config)
            network.load_weights(file.path)
        loaded = cls(network, batch_size)
        if loaded.sampler.leaks_labels and not experiment:
            raise PmfrError(f"{file.path}: was trained on a point order that leaks the labels, so it cannot predict")
        return loaded

    def label_samples(self, samples: Iterable[Samples]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For samples that are already cut: their own values, and the predicted class indices in the same order."""
        for inputs, values in mapped_ahead(self.sampler.batch, in_batches(samples, self.batch_size)):
            yield values, self.logits(inputs).argmax(-1)

    def logits(self, inputs: Inputs) -> np.ndarray:
        """For up to `batch_size` samples. A short batch is filled up, since XLA compiles anew for every shape."""
        arrays = inputs if isinstance(inputs, tuple) else (inputs,)
        count = len(arrays[0])
        if count < self.batch_size:
            arrays = tuple(array[np.arange(self.batch_size) % count] for array in arrays)
        with runtime.memory_advice("lower --batch-size"):
            return np.asarray(self.model.predict_on_batch(list(arrays) if len(arrays) > 1 else arrays[0]))[:count]
