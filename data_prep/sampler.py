"""The seam between scenes and networks: every model is a builder plus one of these."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from data_prep.cloud import Cloud
from data_prep.prefetch import mapped_ahead

Samples = tuple[np.ndarray, np.ndarray]
"""Data with one sample a row, and a value for each of its points: a class index, or the point's own number.

A value with all bits set (IGNORED, or -1) marks a point that is there only as context or as filling.
"""
Inputs = np.ndarray | tuple[np.ndarray, ...]
Network = Callable[[Inputs], np.ndarray]


@dataclass(frozen=True)
class Sampler(ABC):
    """Turns a scene into network inputs, and logits back into one label a point.

    Its fields are plain JSON values and are stored with the model. `scene_size` is the length of the training
    scenes, to which longer files are cut.
    """

    labels_objects: ClassVar[bool] = False
    points: int = 4096
    channels: int = 9
    colour: bool = True
    scene_size: float | None = None

    @classmethod
    @abstractmethod
    def fit(cls, scenes: Iterable[Cloud], **given: Any) -> Self:
        """A sampler with the `given` fields, and the others chosen to suit the scenes."""

    @abstractmethod
    def thin(self, scene: Cloud) -> tuple[Cloud, np.ndarray]:
        """The points that the network sees, and for each of the scene's points the one that stands for it."""

    @abstractmethod
    def cut(self, scene: Cloud, values: np.ndarray, training: bool) -> Iterator[Samples]:
        """Samples of a thinned scene, a few at a time. Unless `training`, every point is in at least one."""

    @abstractmethod
    def batch(self, samples: Samples, augment: np.random.Generator | None = None) -> tuple[Inputs, np.ndarray]:
        """The network's inputs, and the values in the order of its outputs."""

    def describe(self) -> str:
        return f"{self.points} points"

    def storage_key(self) -> dict[str, Any]:
        """What `cut` depends on. Samplers with the same key share their stored samples."""
        return {"sampler": type(self).__name__, **vars(self)}

    @property
    def leaks_labels(self) -> bool:
        """Whether the inputs depend on the file's order or on the labels."""
        return False

    def labelled_samples(self, scene: Cloud, indices: np.ndarray, training: bool) -> Iterator[Samples]:
        thinned, _ = self.thin(Cloud(scene.xyz, scene.rgb, indices))
        return self.cut(thinned, thinned.require_labels().astype(np.uint8), training)

    def label(
        self, scene: Cloud, network: Network, batch_size: int, advance: Callable[[int], None] = lambda points: None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's class index, and the probability that the network gives it. `advance` hears of progress."""
        thinned, stand_in = self.thin(Cloud(scene.xyz, scene.rgb))
        index, confidence = np.zeros(len(thinned) + 1, np.uint8), np.zeros(len(thinned) + 1, np.float32)
        stood_for = np.bincount(stand_in, minlength=len(index))  # The spare last place takes the rows that are -1.
        batches = in_batches(self.cut(thinned, np.arange(len(thinned)), training=False), batch_size)
        for inputs, rows in mapped_ahead(self.batch, batches):
            logits = np.ascontiguousarray(np.moveaxis(network(inputs), -1, 0))
            distinct = np.unique(rows)
            advance(int(stood_for[distinct[confidence[distinct] == 0]].sum()))
            index[rows] = logits.argmax(0)
            confidence[rows] = 1 / np.exp(logits - logits.max(0)).sum(0)
        return index[stand_in], confidence[stand_in]


def in_batches(pieces: Iterable[Samples], size: int) -> Iterator[Samples]:
    """Regroup samples into batches of `size`; the last may be smaller."""
    rest: Samples | None = None
    for data, values in pieces:
        if rest is not None:
            data, values = np.concatenate([rest[0], data]), np.concatenate([rest[1], values])
        whole = len(data) - len(data) % size
        for start in range(0, whole, size):
            yield data[start : start + size], values[start : start + size]
        rest = (data[whole:], values[whole:]) if whole < len(data) else None
    if rest is not None:
        yield rest
