"""Whole objects as samples: any number of points in, one class out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from data_prep.cloud import Cloud, bounds, finite_rows
from data_prep.curve import distinct_along_curve, millimetres
from data_prep.errors import PmfrError
from data_prep.isolation import Strays
from data_prep.neighbours import farthest_points
from data_prep.sampler import Inputs, Sampler, Samples
from data_prep.scan import read_cloud

FEWEST_POINTS = 16
MOST_POINTS = 2048
"""An object is held at no more than this, which is also the most that a network can take."""
UP_AXES = {"z": np.eye(3), "y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])}
"""Rotations that bring each up axis to z."""


def read_object(path: Path, up: str = "z", columns: str | None = None) -> tuple[np.ndarray, int]:
    """A file's `object_points`, and how many points it holds."""
    cloud = read_cloud(path, columns=columns)
    return object_points(cloud, up), len(cloud)


def object_points(cloud: Cloud, up: str = "z") -> np.ndarray:
    """A cloud's shape: z up, in the unit sphere, and in an order that follows from its coordinates alone."""
    if up not in UP_AXES:
        raise PmfrError(f"expected an up axis among {', '.join(UP_AXES)}, received {up!r}")
    xyz = cloud.in_metres()[finite_rows(cloud.xyz)] @ UP_AXES[up]
    if len(xyz):
        xyz = xyz[~Strays(lambda: iter([xyz])).mask(xyz)]
        low, high = bounds(xyz)
        # As if it were 100 m across, so that a small object is told apart as finely as a large one.
        cells = millimetres((xyz - low) * 100 / max((high - low).max(), 1e-9), np.zeros(3))
        xyz = cells[distinct_along_curve(Cloud(xyz), cells)[0]]
    if len(xyz) < FEWEST_POINTS:
        raise PmfrError(f"{cloud.origin.name}: has {len(xyz)} distinct points, and an object needs {FEWEST_POINTS}")
    return in_unit_sphere(xyz[np.linspace(0, len(xyz) - 1, min(len(xyz), MOST_POINTS)).astype(int)])


def in_unit_sphere(xyz: np.ndarray) -> np.ndarray:
    centred = xyz - xyz.mean(0)
    return (centred / max(np.linalg.norm(centred, axis=1).max(), 1e-9)).astype(np.float32)


@dataclass(frozen=True)
class ObjectSampler(Sampler):
    """Points are in farthest-point order, so the first of them are the centres of every level.

    `aligned` objects all face one way, as ModelNet's do, and are not turned in training.
    """

    labels_objects: ClassVar[bool] = True
    points: int = 1024
    channels: int = 3
    colour: bool = False
    aligned: bool = False

    def __post_init__(self) -> None:
        if not 32 <= self.points <= MOST_POINTS:
            raise PmfrError(f"expected 32 to {MOST_POINTS:,} points an object, received {self.points}")

    @classmethod
    def fit(cls, scenes: Iterable[Cloud], **given: Any) -> Self:
        return cls(**given)

    def storage_key(self) -> dict[str, Any]:
        return {"object_points": self.points}

    def thin(self, scene: Cloud) -> tuple[Cloud, np.ndarray]:
        """An object with too few points repeats them. All of its points share one label."""
        rows = farthest_points(scene.xyz, min(len(scene), self.points))
        return scene[np.resize(rows, self.points)], np.zeros(len(scene), int)

    def cut(self, scene: Cloud, values: np.ndarray, training: bool) -> Iterator[Samples]:
        yield in_unit_sphere(scene.xyz)[None], values[None, :1]

    def sample(self, xyz: np.ndarray, index: int = 0) -> Samples:
        """The one sample of an object that is of class `index`."""
        return next(self.labelled_samples(Cloud(xyz), np.full(len(xyz), index), training=False))

    def batch(self, samples: Samples, augment: np.random.Generator | None = None) -> tuple[Inputs, np.ndarray]:
        data, values = samples
        return self.inputs(data if augment is None else self._augmented(data, augment)), values

    def inputs(self, objects: np.ndarray) -> Inputs:
        """Override to add what a network needs beside the points, such as neighbour indices."""
        return objects

    def _augmented(self, objects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        count = len(objects)
        objects = objects * rng.uniform(0.8, 1.25, (count, 1, 3))
        if not self.aligned:
            flat = (objects[..., 0] + 1j * objects[..., 1]) * np.exp(2j * np.pi * rng.random((count, 1)))
            objects[..., 0], objects[..., 1] = flat.real, flat.imag
        return (objects + rng.uniform(-0.1, 0.1, (count, 1, 3))).astype(np.float32)
