"""Data sets: finding scenes and their splits, preparing them, and opening what is stored."""

from pathlib import Path

from data_prep.classes import ClassTable
from data_prep.datasets.dataset import Dataset
from data_prep.datasets.imported import ImportedSet
from data_prep.datasets.modelnet import is_modelnet
from data_prep.datasets.prepared import INDEX, PreparedSet
from data_prep.errors import PmfrError


def is_dataset(path: Path) -> bool:
    return (path / INDEX).exists() or (path.is_dir() and any(path.glob("*.h5")) | any(path.glob("*/*.h5")))


def open_dataset(path: str | Path, classes: ClassTable | None = None, split: str | None = None) -> Dataset:
    """Open a prepared set, or somebody else's HDF5 blocks, for which `classes` and `split` may be given."""
    path = Path(path)
    if is_modelnet(path):
        raise PmfrError(f"{path}: holds whole objects; use it with `pmfr classify`")
    if not is_dataset(path):
        cause = "is not a prepared set; run `pmfr prepare` on it first" if path.exists() else "no such folder"
        raise PmfrError(f"{path}: {cause}")
    if not (path / INDEX).exists():
        return ImportedSet(path, classes, split)
    if classes or split:
        raise PmfrError(f"{path}: a prepared set has its classes and splits; give others to `pmfr prepare`")
    return PreparedSet(path)
