"""Farthest-point sampling, neighbour search and clustering on coordinates, all of which give indices."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist


def farthest_points(xyz: np.ndarray, count: int) -> np.ndarray:
    """Indices of `count` points, from index 0, each as far as possible from those before it."""
    import fpsample

    return fpsample.fps_sampling(np.ascontiguousarray(xyz, np.float32), count, start_idx=0).astype(np.int32)


def nearest(xyz: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the `k` points nearest to each query, and their distances. With fewer points, the last repeats."""
    distances, indices = cKDTree(xyz, balanced_tree=False).query(queries, np.arange(1, k + 1).clip(max=len(xyz)))
    return indices.astype(np.int32), distances


def ball_query(xyz: np.ndarray, centres: np.ndarray, radius: float, k: int) -> np.ndarray:
    """The first `k` points, in index order, strictly inside each ball. Spare slots repeat the first."""
    # Dense beats a tree here: on a wire, one ball can hold a fifth of the block.
    inside = cdist(centres, xyz, "sqeuclidean") < radius**2
    balls, found = np.arange(len(centres)), np.empty((len(centres), k), np.int32)
    for slot in range(k):
        first = inside.argmax(1)
        found[:, slot] = np.where(inside[balls, first], first, found[:, 0]) if slot else first
        inside[balls, first] = False
    return found


def interpolation(xyz: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The three points nearest to each query, and weights of 1 / squared distance that sum to one."""
    indices, distances = nearest(xyz, queries, 3)
    weights = 1 / np.maximum(distances**2, 1e-10)
    return indices, (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def clusters(values: np.ndarray, gap: float, fewest: int = 1) -> list[np.ndarray]:
    """The rows of each run of values that has no larger gap."""
    order = np.argsort(values)
    return [rows for rows in np.split(order, np.flatnonzero(np.diff(values[order]) > gap) + 1) if len(rows) >= fewest]
