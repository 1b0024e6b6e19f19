"""SpanNet's sampler: a scene thinned to voxels, cut into crops that see far, each with a pyramid of neighbourhoods."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from data_prep.cloud import Cloud, bounds
from data_prep.curve import millimetres, morton_codes
from data_prep.errors import PmfrError
from data_prep.neighbours import nearest
from data_prep.sampler import Inputs, Sampler, Samples

VOXEL_SIZES = (0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5)
NEIGHBOURS = (8, 12, 16, 16, 16)
"""At each level of the pyramid. A level has a quarter of the points of the one below."""
CORE_SHARE = 0.8
_SURFACE_VOXELS = 48
_TRAINING_TURNS = (0.0, 0.7)


def level_sizes(points: int) -> list[int]:
    return [-(-points // 4**level) for level in range(len(NEIGHBOURS))]


@dataclass(frozen=True)
class VoxelSampler(Sampler):
    """A crop's channels are x, y, z in voxels, and r, g, b. One that has too few points is filled up with NaN."""

    points: int = 8192
    channels: int = 6
    voxel: float = 0.02

    def __post_init__(self) -> None:
        if not 256 <= self.points <= 262_144:
            raise PmfrError(f"expected 256 to 262,144 points a crop, received {self.points}")

    @classmethod
    def fit(cls, scenes: Iterable[Cloud], **given: Any) -> Self:
        """The largest voxel that is under the usual spacing of points. Crops overlap, so no file is cut to length."""
        if "voxel" not in given:
            spacing = np.median([_spacing(scene.xyz) for scene in scenes])
            given["voxel"] = max(size for size in VOXEL_SIZES if size <= max(spacing, VOXEL_SIZES[0]))
        given["scene_size"] = None
        return cls(**given)

    def describe(self) -> str:
        return f"{100 * self.voxel:g} cm voxels, {self.points} points"

    def thin(self, scene: Cloud) -> tuple[Cloud, np.ndarray]:
        """Each voxel's mean and commonest label, along the curve. On broad surfaces, voxels are 4 times as wide."""
        cells = millimetres(scene.xyz, bounds(scene.xyz)[0])
        codes = morton_codes(cells // round(1000 * self.voxel))
        order = np.argsort(codes)
        steps = _steps(codes[order])
        wide, region = steps >= 8**2, np.flatnonzero(steps >= 8**5)
        on_surface = np.add.reduceat(wide, region, dtype=np.int32) >= _SURFACE_VOXELS
        first = np.where(np.repeat(on_surface, np.diff(np.r_[region, len(codes)])), wide, steps > 0)
        place = np.empty(len(codes), np.int64)
        place[order] = np.cumsum(first) - 1
        counts = np.bincount(place)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.stack([np.bincount(place, column) / counts for column in values.T], 1)

        rgb = mean(scene.rgb).astype(np.uint8) if self.colour and scene.rgb is not None else None
        labels = None if scene.labels is None else _commonest(place, scene.labels)
        return Cloud(mean(cells) / 1000, rgb, labels), place

    def cut(self, scene: Cloud, values: np.ndarray, training: bool) -> Iterator[Samples]:
        """A crop is a core, whose points it labels, and the rest of the scene, ever thinner with distance."""
        table = np.zeros((len(scene) + 1, self.channels), np.float32)
        table[-1], table[:-1, 3:] = np.nan, 0 if scene.rgb is None else scene.rgb / np.float32(255)
        xyz, values = scene.xyz / self.voxel, np.append(values, np.array(-1).astype(values.dtype))
        # A point stands for the largest cell of the curve that it is the first in.
        cell_size = np.cbrt(1.0 + _steps(morton_codes(xyz.astype(np.int64))))
        fits = len(scene) <= self.points
        for angle in _TRAINING_TURNS if training and not fits else (0.0,):
            axes = np.ascontiguousarray((xyz @ _rotation(angle)).T, np.float32)
            for core in _cores(axes, np.arange(len(scene)), len(scene) if fits else int(CORE_SHARE * self.points)):
                beyond = [np.maximum(each[core].min() - each, each - each[core].max()) for each in axes]
                rank = np.maximum.reduce(beyond).clip(0) / cell_size
                rank[core] = -1
                rows = core if fits else np.sort(np.argpartition(rank, self.points - 1)[: self.points])
                rest = np.full(self.points - len(rows), -1)
                data = table[np.r_[rows, rest]]
                data[: len(rows), :3] = xyz[rows] - xyz[core[0]]
                yield data[None], values[np.r_[np.where(training | (rank[rows] < 0), rows, -1), rest]][None]

    def batch(self, samples: Samples, augment: np.random.Generator | None = None) -> tuple[Inputs, np.ndarray]:
        """The colours, then each level's positions and neighbours and, above the first, its seeds and parents."""
        inputs, values = [], np.full_like(samples[1], np.array(-1).astype(samples[1].dtype))
        for data, own, ordered in zip(*samples, values, strict=True):
            data = data[np.isfinite(data[:, 0])]
            xyz, rgb = (data[:, :3], data[:, 3:]) if augment is None else _augmented(data, augment)
            shift = 0 if augment is None else augment.uniform(0, 4096, 3)
            codes = morton_codes((2 * (xyz - bounds(xyz)[0]) + shift).astype(np.int64))
            order = np.argsort(codes, kind="stable")
            ordered[: len(order)] = own[order]
            inputs.append([np.resize(rgb[order], (self.points, 3)), *self._pyramid(xyz[order], _steps(codes[order]))])
        return tuple(map(np.stack, zip(*inputs, strict=True))), values

    def _pyramid(self, xyz: np.ndarray, steps: np.ndarray) -> Iterator[np.ndarray]:
        """Cutting the curve at its largest steps gives an even grid with an exact number of cells.

        A cell is a point of the next level: its `seed` is its middle member, and it is its members' `parent`.
        Spare rows repeat real ones, which keeps batch norm's statistics true.
        """
        sizes = level_sizes(self.points)
        for level, (size, count, k) in enumerate(zip(sizes, level_sizes(len(xyz)), NEIGHBOURS, strict=True)):
            links = []
            if level:
                starts = np.sort(np.argpartition(-steps, count - 1)[:count])
                members = np.diff(np.r_[starts, len(xyz)])
                parents = np.repeat(np.arange(count, dtype=np.int32), members)
                links = [np.resize(starts + members // 2, size).astype(np.int32), np.resize(parents, sizes[level - 1])]
                xyz, steps = np.add.reduceat(xyz, starts) / members[:, None], steps[starts]
            yield np.resize(xyz.astype(np.float32), (size, 3))
            yield np.resize(nearest(xyz, xyz, k)[0], (size, k))
            yield from links


def _steps(codes: np.ndarray) -> np.ndarray:
    """The bits in which each code differs from the one before: 8**n or more where a cell of 2**n voxels starts."""
    return np.r_[np.iinfo(np.int64).max, codes[1:] ^ codes[:-1]]


def _commonest(place: np.ndarray, labels: np.ndarray) -> np.ndarray:
    found = np.flatnonzero(np.bincount(labels))
    votes = np.bincount(place * len(found) + np.searchsorted(found, labels), minlength=(place.max() + 1) * len(found))
    return np.asarray(found[votes.reshape(-1, len(found)).argmax(1)])


def _cores(axes: np.ndarray, rows: np.ndarray, most: int) -> Iterator[np.ndarray]:
    parts = -(-len(rows) // most)
    if parts == 1:
        yield np.sort(rows)
        return
    own, before = axes[:, rows], len(rows) * (parts // 2) // parts
    order = np.argpartition(own[np.ptp(own, axis=1).argmax()], before)
    for half in np.split(rows[order], [before]):
        yield from _cores(axes, half, most)


def _spacing(xyz: np.ndarray) -> float:
    distances = nearest(xyz, xyz[:: -(-len(xyz) // 2000)], 2)[1][:, 1]
    return float(np.median(distances))


def _rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


def _augmented(data: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The network is blind to heading, so turning only moves the pyramid's grid."""
    stretch = np.diag(rng.uniform(0.9, 1.1, 3) * rng.uniform(0.9, 1.1))
    stretch[:2, 2] = rng.normal(0, 0.01, 2)
    light = rng.uniform(0.8, 1.2) * rng.uniform(0.95, 1.05, 3) * (rng.random() > 0.2)
    xyz = data[:, :3] @ _rotation(rng.uniform(0, 2 * np.pi)) @ stretch
    return xyz.astype(np.float32), np.float32(light) * data[:, 3:]
