"""PointNet's HDF5 layout: `ply_data_all_<i>.h5`, `all_files.txt` and `room_filelist.txt`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from data_prep.errors import reading
from data_prep.sampler import Samples

BLOCKS_A_FILE = 1000
FILE_LIST = "all_files.txt"
SCENE_LIST = "room_filelist.txt"


def write_blocks(folder: Path, scenes: Iterable[tuple[str, Iterable[Samples]]]) -> int:
    """Write each named scene's samples, and return how many there were."""
    folder.mkdir(parents=True, exist_ok=True)
    owners: list[str] = []
    files: list[str] = []
    for name, pieces in scenes:
        for data, label in pieces:
            while len(data):
                file, start = divmod(len(owners), BLOCKS_A_FILE)
                files[file:] = [f"ply_data_all_{file}.h5"]
                count = min(len(data), BLOCKS_A_FILE - start)
                _append(folder / files[file], data[:count], label[:count])
                owners += [name] * count
                data, label = data[count:], label[count:]
    for list_name, lines in [(FILE_LIST, files), (SCENE_LIST, owners)]:
        (folder / list_name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return len(owners)


def _append(path: Path, data: np.ndarray, label: np.ndarray) -> None:
    # Through a Python file, a full disk is an OSError; HDF5's own driver can crash the process on closing.
    with (
        path.open("r+b" if path.exists() else "w+b") as raw,
        h5py.File(raw, "r+" if path.stat().st_size else "w") as file,
    ):
        for name, values in [("data", data), ("label", label)]:
            if name not in file:
                # One uncompressed block a chunk makes a random read hundreds of times as fast.
                shape = values.shape[1:]
                file.create_dataset(name, (0, *shape), values.dtype, chunks=(1, *shape), maxshape=(None, *shape))
            file[name].resize(len(file[name]) + len(values), axis=0)
            file[name][-len(values) :] = values


def listed(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def listed_files(path: Path) -> list[Path]:
    """The list's paths start from wherever its author stood, on any operating system, so only their names count."""
    return [path.with_name(re.split(r"[/\\]", line)[-1]) for line in listed(path)]


class BlockFiles:
    """Blocks in HDF5 files, numbered through in the files' order."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self._open = lru_cache(maxsize=128)(self._datasets)
        self._starts = np.cumsum([0, *(len(self._open(file)[1]) for file in range(len(paths)))])
        self.rows = np.arange(self._starts[-1])

    def __getstate__(self) -> dict[str, Any]:
        """Open files cannot go to another process, which opens its own."""
        return {name: value for name, value in vars(self).items() if name != "_open"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _open=lru_cache(maxsize=128)(self._datasets))

    @classmethod
    def in_folder(cls, folder: Path, scenes: set[str] | None = None) -> "BlockFiles":
        rows = np.flatnonzero([scenes is None or name in scenes for name in listed(folder / SCENE_LIST)])
        return cls(listed_files(folder / FILE_LIST)).view(rows)

    def view(self, rows: np.ndarray) -> "BlockFiles":
        """Some of the blocks, through the same open files."""
        view = copy(self)
        view.rows, view._open = self.rows[rows], self._open
        return view

    def __len__(self) -> int:
        return len(self.rows)

    def read(self, indices: np.ndarray) -> Samples:
        places = [(self._open(file), row) for file, row in zip(*self._locate(self.rows[indices]), strict=True)]
        return np.stack([data[row] for (data, _), row in places]), np.stack([label[row] for (_, label), row in places])

    def runs(self, column: int | None = None) -> Iterator[tuple[np.ndarray, ...]]:
        """All of the view in order, in long reads that suit any chunking. `column` 1 reads the labels alone."""
        files, rows = self._locate(self.rows)
        for file in np.unique(files):
            own, datasets = rows[files == file], self._open(file)
            for part in np.array_split(own, -(-len(own) // 250)):
                with reading(self.paths[file], "HDF5 blocks"):
                    wanted = datasets if column is None else datasets[column : column + 1]
                    values = tuple(each[part[0] : part[-1] + 1][part - part[0]] for each in wanted)
                yield values

    def _locate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        files = np.searchsorted(self._starts, rows, side="right") - 1
        return files, rows - self._starts[files]

    def _datasets(self, file: int) -> tuple[h5py.Dataset, h5py.Dataset]:
        with reading(self.paths[file], "HDF5 blocks"):
            opened = h5py.File(self.paths[file], "r", rdcc_nbytes=0)
            return opened["data"], opened["label"]
