"""Finding scans under the paths that a user gives: files, folders, and folders with one file per class."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np

from data_prep import formats
from data_prep.classes import BUILT_IN, ClassTable, class_key
from data_prep.cloud import Cloud
from data_prep.datasets.splits import MANIFEST
from data_prep.errors import PmfrError
from data_prep.progress import log
from data_prep.scan import Scan, Source

GEOMETRY, TRAJECTORY = "geometry.csv", "trajectory.txt"
CLASSES_FILE, SOURCE_FILE = "classes.toml", "source.json"
_NOT_SCANS = re.compile(
    rf"\..*|readme.*|licen[cs]e.*|.*alignmentangle\.txt|__macosx|{MANIFEST}|{GEOMETRY}|{TRAJECTORY}", re.I
)


@dataclass(frozen=True)
class ReadOptions:
    label_field: str | None = None
    columns: str | None = None

    def open(self, path: Path) -> Scan:
        return Scan(path, self.label_field, self.columns)


@dataclass(frozen=True)
class Found:
    """A scan's file, or the folder of its `class_files`. `folders` lead to it from the path that was given."""

    path: Path
    name: str
    folders: tuple[str, ...] = ()
    class_files: tuple[Path, ...] = ()

    def open(self, options: ReadOptions, classes: ClassTable | None) -> Source:
        return _join_classes(self, options, classes) if self.class_files and classes else options.open(self.path)


def find_files(paths: Sequence[Path]) -> list[Found]:
    """Every scan file among and under `paths`."""
    return [found for path in paths for found in _found_in(path, None)]


def find_scenes(paths: Sequence[Path], options: ReadOptions) -> list[Found]:
    """As `find_files`, but a folder of unlabelled files that are named after classes is one scene."""
    return [found for path in paths for found in _found_in(path, options)]


def classes_from_file_names(scenes: Sequence[Found]) -> ClassTable | None:
    names = sorted({_class_name(file) for scene in scenes for file in scene.class_files})
    for table in BUILT_IN.values():
        if names and all(table.code_named(name) is not None for name in names):
            return table
    return ClassTable.from_names(names) if names else None


def _found_in(path: Path, options: ReadOptions | None) -> list[Found]:
    found = list(_walk(path, (), options)) if path.is_dir() else [Found(path, path.stem)]
    if not found:
        raise PmfrError(f"{path}: holds no point-cloud files ({', '.join(formats.SUFFIXES)})")
    return found


def _walk(folder: Path, folders: tuple[str, ...], options: ReadOptions | None) -> Iterator[Found]:
    entries = sorted(entry for entry in folder.iterdir() if not _NOT_SCANS.fullmatch(entry.name))
    files = tuple(entry for entry in entries if not entry.is_dir() and formats.is_cloud_file(entry))
    if options and (folder / "Annotations").is_dir():
        yield from _walk(folder / "Annotations", folders, options)
        return
    if options and files and (folder.name == "Annotations" or _are_class_files(files, options)):
        room = folder.resolve().parent if folder.name == "Annotations" else folder.resolve()
        name = f"{room.parent.name}_{room.name}" if room.parent.name.startswith("Area_") else room.name
        yield Found(folder, name, folders, files)
    else:
        yield from (Found(file, file.stem, folders) for file in files)
    for entry in filter(Path.is_dir, entries):
        yield from _walk(entry, (*folders, entry.name), options)


def _class_name(file: Path) -> str:
    name = class_key(re.sub(r"[ _-]*\d+$", "", file.stem))
    return "clutter" if name == "stairs" else name  # S3DIS has a few stairs, which its 13 classes count so.


def _are_class_files(files: Sequence[Path], options: ReadOptions) -> bool:
    names = set(map(_class_name, files))
    if len(names) < 2 or any(re.search(r"\d", name) or not name for name in names) or options.label_field:
        return False
    boxes = []
    for file in sorted(files, key=lambda file: file.stat().st_size):
        try:
            summary = options.open(file).summary
        except PmfrError:  # Reported when the file is read as a scan of its own.
            return False
        if not summary.why_unlabelled.startswith("has no labels"):
            return False
        boxes.append(summary.bounds[:, :2])
    # The classes of one scene lie among each other; unlabelled tiles lie side by side.
    return any((a.mean(0) >= b[0]).all() and (a.mean(0) <= b[1]).all() for a, b in permutations(boxes, 2))


def _join_classes(scene: Found, options: ReadOptions, classes: ClassTable) -> Cloud:
    parts, labels = [], []
    for file in scene.class_files:
        if (code := classes.code_named(_class_name(file))) is None:
            raise PmfrError(f"{file}: its name is not among the classes ({', '.join(classes.names)})")
        for chunk in options.open(file).chunks():
            parts.append(chunk)
            labels.append(np.full(len(chunk), code))
    log.info("%s: read as one scene with one file per class", scene.path)
    # A part that is all black reads as having no colour.
    rgb = [np.zeros((len(part), 3), np.uint8) if part.rgb is None else part.rgb for part in parts]
    return Cloud(
        np.concatenate([part.xyz for part in parts]),
        np.concatenate(rgb) if any(part.rgb is not None for part in parts) else None,
        np.concatenate(labels),
        origin=replace(parts[0].origin, name=str(scene.path), why_unlabelled="", format="", las_header=None),
    )
