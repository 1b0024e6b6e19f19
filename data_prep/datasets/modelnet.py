"""ModelNet, in the two layouts in which it is passed around. Both have y up."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from data_prep.block_files import BlockFiles, listed, listed_files
from data_prep.cloud import Cloud, Origin
from data_prep.errors import PmfrError, reading
from data_prep.scan import read_cloud

Shape = tuple[str, str, Cloud]
"""Its split, its class's name and its points."""


def is_modelnet(root: Path) -> bool:
    return (root / "shape_names.txt").exists() or bool(_training_lists(root))


def read_modelnet(root: Path) -> Iterator[Shape]:
    for split in ("train", "test"):
        yield from _from_hdf5(root, split) if (root / "shape_names.txt").exists() else _from_text(root, split)


def _training_lists(root: Path) -> list[Path]:
    return sorted(root.glob("modelnet*_train.txt"))


def _from_hdf5(root: Path, split: str) -> Iterator[Shape]:
    names = listed(root / "shape_names.txt")
    for path in listed_files(root / f"{split}_files.txt"):
        shapes = (shape for run in BlockFiles([path]).runs() for shape in zip(*run, strict=True))
        for row, (xyz, label) in enumerate(shapes):
            with reading(path, "ModelNet shapes"):
                name = names[np.ravel(label)[0]]
            yield split, name, Cloud(xyz[:, :3], origin=Origin(f"{path.stem}_{row}"))


def _from_text(root: Path, split: str) -> Iterator[Shape]:
    """The download lists both ModelNet10 and ModelNet40, and the larger is taken."""
    listing = _training_lists(root)[-1]
    for shape in listed(listing.with_name(listing.name.replace("_train", f"_{split}"))):
        if not (match := re.fullmatch(r"(.+)_\d+", shape)):
            raise PmfrError(f"{root}: expected shapes to be listed like night_stand_0001, found {shape!r}")
        cloud = read_cloud(root / match[1] / f"{shape}.txt", columns="x,y,z,nx,ny,nz")
        yield split, match[1], Cloud(cloud.xyz, origin=Origin(shape))
