"""Stray points, which must not set a scene's minimum or extent."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from data_prep.curve import FARTHEST

RADIUS = 10.0
FEWEST_NEIGHBOURS = 4
# Any two points in touching cells are within RADIUS, so cell counts clear nearly every point without a search.
_CELL = RADIUS / (2 * np.sqrt(3))
_HASH = np.array([0x2545F4914F6CDD1D, 0x1B873593CC9E2D51, 1])


class Strays:
    """The points with fewer than FEWEST_NEIGHBOURS others within RADIUS metres, unless most points are like that."""

    def __init__(self, passes: Callable[[], Iterator[np.ndarray]]) -> None:
        self._points = np.empty((0, 3))
        cells, counts = count_keys(_cells(xyz) for xyz in passes())
        sparse = cells[counts <= FEWEST_NEIGHBOURS]
        if not len(sparse):
            return
        nearby = sum(counts[_places(cells, sparse + step)] * _among(cells, sparse + step) for step in _steps(1))
        doubtful = sparse[nearby <= FEWEST_NEIGHBOURS]
        if not len(doubtful) or 2 * len(doubtful) > counts.sum():
            return
        from scipy.spatial import cKDTree

        around = np.unique(doubtful[:, None] + _steps(4))
        near = np.concatenate([xyz[_among(around, _cells(xyz))] for xyz in passes()])
        suspects = near[_among(doubtful, _cells(near))]
        reach, _ = cKDTree(near.clip(-FARTHEST, FARTHEST)).query(
            suspects.clip(-FARTHEST, FARTHEST), [FEWEST_NEIGHBOURS + 1]
        )
        lonely = suspects[reach[:, 0] > RADIUS]
        self._points = lonely if 2 * len(lonely) < counts.sum() else self._points

    def mask(self, xyz: np.ndarray) -> np.ndarray:
        found = np.zeros(len(xyz), bool)
        if len(self._points):
            rows = np.flatnonzero(_among(np.unique(self._points[:, 0]), xyz[:, 0]))
            known = set(map(tuple, self._points))
            found[rows] = [tuple(point) in known for point in xyz[rows]]
        return found


def count_keys(chunks: Iterator[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with counts, over more keys than fit in memory at once."""
    keys, counts = np.empty(0, np.int64), np.empty(0, np.int64)
    for chunk in chunks:
        new_keys, new_counts = np.unique(chunk, return_counts=True)
        keys, place = np.unique(np.r_[keys, new_keys], return_inverse=True)
        counts = np.bincount(place, np.r_[counts, new_counts]).astype(np.int64)
    return keys, counts


def _cells(xyz: np.ndarray) -> np.ndarray:
    return np.floor(xyz.clip(-FARTHEST, FARTHEST) / _CELL).astype(np.int64) @ _HASH


def _steps(reach: int) -> np.ndarray:
    return np.array(list(product(range(-reach, reach + 1), repeat=3))) @ _HASH


def _places(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)


def _among(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return sorted_keys[_places(sorted_keys, keys)] == keys
