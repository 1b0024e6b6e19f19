"""Inputs of any size for the benchmark, from a seed that no recipe was tuned on."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from data_prep.cloud import Cloud, Origin, bounds
from data_prep.scan import CHUNK_POINTS, write_cloud
from data_prep.simulate.scenes import simulate_scene

SEED = 7


class _Yard:
    """Copies of a scene side by side, with the points in no spatial order: every chunk has some of every copy."""

    origin = Origin()

    def __init__(self, points: int) -> None:
        self._scene, self._points = simulate_scene(SEED, 0, False, density=1.25)[0], points

    def __len__(self) -> int:
        return self._points

    def chunks(self) -> Iterator[Cloud]:
        each = min(len(self._scene), 500_000, self._points)
        copies, size = -(-self._points // each), np.ptp(bounds(self._scene.xyz), axis=0)
        order = np.random.default_rng(SEED).permutation(np.arange(self._points, dtype=np.int32))
        for start in range(0, self._points, CHUNK_POINTS):
            copy, row = np.divmod(order[start : start + CHUNK_POINTS], each)
            chunk = self._scene[row]
            chunk.xyz[:, :2] += np.stack(np.divmod(copy, int(np.ceil(np.sqrt(copies)))), 1) * np.ceil(size[:2])
            yield chunk


def write_scan(folder: Path, points: int) -> Path:
    path = folder / f"scan_{points}.laz"
    if not path.exists():
        # In another process, because the peak memory of the commands to be timed starts from this one's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(_write, path, points).result()
    return path


def _write(path: Path, points: int) -> None:
    write_cloud(path, _Yard(points))


def write_objects(folder: Path, count: int, points: int) -> Path:
    """Samples of a simulated scene's components, with one subfolder for each."""
    out, scene, rng = folder / f"objects_{count}", simulate_scene(SEED, 0, False)[0], np.random.default_rng(SEED)
    parts = [scene.xyz[scene.labels == code] for code in np.unique(scene.require_labels())]
    for number in range(count):
        kind = number % len(parts)
        write_cloud(out / f"class{kind}/{number}.laz", Cloud(rng.choice(parts[kind], points)))
    return out
