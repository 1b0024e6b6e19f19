"""The transmission-line paper's classifier (Yin et al., 2022), and its baselines: PointNet++ SSG and PointNet."""

from dataclasses import dataclass
from functools import partial

import keras
import numpy as np

from data_prep.neighbours import ball_query, nearest
from data_prep.objects import ObjectSampler
from data_prep.sampler import Inputs
from pmfr.layers import Dropout, MaxPool, logits_layer, narrowed, units
from pmfr.layers.alignment import Align
from pmfr.layers.grouping import GroupUnit
from pmfr.layers.tensors import Tensor
from pmfr.models import ModelSpec

PUBLISHED_POINTS = 1024
RADII = (0.2, 0.4)
ORTHOGONALITY = 0.001


def levels(points: int) -> list[tuple[int, int]]:
    """Each level's centres and their group's size: 512 of 32 and 128 of 64, at 1,024 points."""
    group = round(32 * (points / PUBLISHED_POINTS) ** 0.5)
    return [(points // 2, group), (points // 8, 2 * group)]


@dataclass(frozen=True)
class NearestGroups(ObjectSampler):
    """The inputs are each level's offsets from its centres, the second level's members, and its centres."""

    def inputs(self, objects: np.ndarray) -> Inputs:
        return tuple(map(np.stack, zip(*map(self._grouped, objects), strict=True)))

    def members(self, xyz: np.ndarray, centres: np.ndarray, size: int, level: int) -> np.ndarray:
        return nearest(xyz, centres, size)[0]

    def _grouped(self, xyz: np.ndarray) -> list[np.ndarray]:
        offsets = []
        for level, (count, size) in enumerate(levels(self.points)):
            members = self.members(xyz, xyz[:count], size, level)
            offsets.append(xyz.take(members, axis=0) - xyz[:count, None])
            xyz = xyz[:count]
        return [*offsets, members, xyz]


@dataclass(frozen=True)
class BallGroups(NearestGroups):
    def members(self, xyz: np.ndarray, centres: np.ndarray, size: int, level: int) -> np.ndarray:
        """With fewer points the balls are larger, so that they fill as well as the published ones."""
        return ball_query(xyz, centres, RADII[level] * (PUBLISHED_POINTS / self.points) ** 0.25, size)


def pointnet2(
    norm: str, head: tuple[int, int], dropout: float, classes: int, points: int, channels: int, width: float = 1.0
) -> keras.Model:
    first, second = levels(points)
    near = keras.Input((*first, channels), dtype="float32", name="offsets1")
    far = keras.Input((*second, channels), dtype="float32", name="offsets2")
    members = keras.Input(second, dtype="int32", name="members2")
    centres = keras.Input((second[0], channels), dtype="float32", name="centres2")
    x = MaxPool()(units(near, (64, 64, 128), width, "level1", from_coordinates=True, norm=norm))
    x = GroupUnit(narrowed(128, width), norm=norm, name="level2")([far, x, members])
    x = MaxPool()(units(x, (128, 256), width, "level2", norm=norm))
    x = _pooled(units([centres, x], (256, 512, 1024), width, "global", norm=norm))
    for number, each in enumerate(head, 1):
        x = units(x, (each,), width, f"head{number}", norm=norm)
        x = Dropout(dropout)(x) if dropout else x
    return keras.Model([near, far, members, centres], logits_layer(classes)(x))


def pointnet(classes: int, points: int, channels: int, width: float = 1.0) -> keras.Model:
    chain = partial(units, share=width, norm="torch-batch")

    def t_net(x: Tensor, name: str, from_coordinates: bool = False) -> Tensor:
        local = chain(x, (64, 128, 1024), name=f"{name}_local", from_coordinates=from_coordinates)
        return chain(_pooled(local), (512, 256), name=f"{name}_global")

    objects = keras.Input((points, channels), dtype="float32", name="objects")
    x = Align(dtype="float32", name="input_transform")([objects, t_net(objects, "input_net", True)])
    x = chain(x, (64, 64), name="encoder1", from_coordinates=True)
    x = Align(ORTHOGONALITY, name="feature_transform")([x, t_net(x, "feature_net")])
    x = chain(_pooled(chain(x, (64, 128, 1024), name="encoder2")), (512, 256), name="head")
    return keras.Model(objects, logits_layer(classes)(Dropout(0.3)(x)))


def _pooled(x: Tensor) -> Tensor:
    """As one point, on which a dense layer and a 1-D convolution are the same."""
    return keras.layers.Reshape((1, x.shape[-1]))(MaxPool()(x))


GROUP_NORM = ModelSpec(partial(pointnet2, "group", (256, 128), 0), NearestGroups)
BATCH_NORM = ModelSpec(partial(pointnet2, "torch-batch", (256, 128), 0), NearestGroups, smallest_batch=2)
SSG = ModelSpec(partial(pointnet2, "torch-batch", (512, 256), 0.5), BallGroups, smallest_batch=2)
POINTNET = ModelSpec(pointnet, ObjectSampler, smallest_batch=2)
