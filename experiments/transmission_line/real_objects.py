"""Cut line, tower, ground and vegetation objects from public scans. docs/classifying.md names the scans."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from data_prep import Cloud, PmfrError, read_cloud, write_cloud
from data_prep.datasets.splits import MANIFEST
from data_prep.files import atomic, check_output, write_csv
from data_prep.neighbours import nearest
from experiments.records import UNSEEN
from pmfr.cli import shell

VERSION = 1
POINTS = 512
"""Every object has exactly this many, so that their number says nothing of the sensor."""
TOWER_SPLITS = ("train", "train", "test", "train", "train", "val", "train", "test", "train")
URBAN_SPLITS = ("train", "val", "train", "train", "test", "train")
POWERLINE_SPLITS = {"12BZ1_21": "train", "12DN1_11": "train", "07CZ2_14": "test"}
"""The first has towers and no trees, and the second the reverse. With both, training has every class from AHN."""
STREET_CODES = {"line": [1100, 1101, 1102, 1105], "ground": range(1200, 1207), "vegetation": [1300, 1304, 1305, 1306]}


@dataclass(frozen=True)
class Pieces:
    """The candidates of one class in one tower or tile, of which `most` are kept."""

    source: str
    place: str
    split: str
    class_name: str
    parts: list[np.ndarray]
    most: int


def build_objects(data: Path, out: Path, overwrite: bool = False) -> None:
    check_output(out, overwrite, [data], marker=MANIFEST)
    manifest, rng = [["scene", "split", "tags"]], np.random.default_rng(VERSION)
    with atomic(out) as draft:
        for pieces in (*_towers(data), *_powerline(data), *_urban(data), *_street(data)):
            usable = [part for part in pieces.parts if len(part) >= POINTS]
            for number in np.sort(rng.permutation(len(usable))[: pieces.most]):
                name = f"{pieces.source}_{pieces.place}_{pieces.class_name}_{number}"
                xyz = rng.choice(usable[number], POINTS, replace=False)
                write_cloud(draft / pieces.class_name / f"{name}.ply", Cloud(xyz))
                tags = [pieces.source, *[UNSEEN] * (pieces.source == "street")]
                manifest.append([name, pieces.split, " ".join(tags)])
        write_csv(draft / MANIFEST, manifest)


def _towers(data: Path) -> Iterator[Pieces]:
    """Each tower and its wires, whole and in two halves."""
    for number, file in enumerate(_files(data, "towers/*Tower.txt")):
        place, split = file.stem.removesuffix("Tower"), TOWER_SPLITS[number % len(TOWER_SPLITS)]
        tower, line = (read_cloud(each, columns="x,y,z").xyz for each in (file, file.with_name(f"{place}Line.txt")))
        along = line[:, :2] @ np.linalg.eigh(np.cov(line[:, :2].T))[1][:, 1]
        yield Pieces("drone", place, split, "tower", _with_halves(tower, tower[:, 2]), 3)
        yield Pieces("drone", place, split, "line", _with_halves(line, along), 3)


def _powerline(data: Path) -> Iterator[Pieces]:
    for place, split in POWERLINE_SPLITS.items():
        cloud = read_cloud(_files(data, f"powerline/{place}.la?")[0])
        other, ground, line, tower = (cloud.xyz[cloud.labels == code] for code in (1, 2, 14, 15))
        yield Pieces("ahn", place, split, "line", _squares(line, 40), 14)
        yield Pieces("ahn", place, split, "tower", _apart(tower, 30), 3)
        yield Pieces("ahn", place, split, "ground", _squares(ground, 12) + _squares(ground, 30), 16)
        yield Pieces("ahn", place, split, "vegetation", _trees(other, ground), 12)


def _urban(data: Path) -> Iterator[Pieces]:
    for number, file in enumerate(_files(data, "urban/*.la?")):
        cloud, split = read_cloud(file), URBAN_SPLITS[number % len(URBAN_SPLITS)]
        for name, codes, most in [("ground", [2], 8), ("vegetation", [3, 4, 5], 13)]:
            parts = _squares(cloud.xyz[np.isin(cloud.require_labels(), codes)], 10)
            yield Pieces("ign", f"tile{number + 1}", split, name, parts, most)


def _street(data: Path) -> Iterator[Pieces]:
    """A sensor of another kind, on a car, which is kept out of training. It saw no towers."""
    for file in sorted(data.glob("street/*.xyz*")):
        cloud, place = read_cloud(file, columns="x,y,z,label,confidence"), file.stem.removeprefix("oakland_")
        for name, codes in STREET_CODES.items():
            parts = _squares(cloud.xyz[np.isin(cloud.require_labels(), codes)], 40 if name == "line" else 12)
            yield Pieces("street", place, "test", name, parts, 3)


def _trees(other: np.ndarray, ground: np.ndarray) -> list[np.ndarray]:
    """AHN's class "other" holds the trees, and in one tile the towers, which are much taller."""
    heights = other[:, 2] - ground[nearest(ground[:, :2], other[:, :2], 1)[0][:, 0], 2]
    towers = other[heights > 28, :2]
    clear = nearest(towers, other[:, :2], 1)[1][:, 0] > 25 if len(towers) else True
    return _squares(other[(heights > 2) & clear], 15)


def _files(data: Path, pattern: str) -> list[Path]:
    if not (files := sorted(data.glob(pattern))):
        raise PmfrError(f"{data}: has no {pattern}; docs/classifying.md lists what the object set is cut from")
    return files


def _with_halves(xyz: np.ndarray, coordinate: np.ndarray) -> list[np.ndarray]:
    lower = coordinate < (coordinate.min() + coordinate.max()) / 2
    return [xyz, xyz[lower], xyz[~lower]]


def _squares(xyz: np.ndarray, side: float) -> list[np.ndarray]:
    if not len(xyz):
        return []
    cells = ((xyz[:, :2] - xyz[:, :2].min(0)) // side).astype(int) @ [2**20, 1]
    order = np.argsort(cells, kind="stable")
    return np.split(xyz[order], np.flatnonzero(np.diff(cells[order])) + 1)


def _apart(xyz: np.ndarray, gap: float) -> list[np.ndarray]:
    """Groups that stand along a line, at least `gap` apart."""
    if not len(xyz):
        return []
    ordered = xyz[np.argsort(xyz[:, axis := np.ptp(xyz[:, :2], axis=0).argmax()], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(ordered[:, axis]) > gap) + 1)


def main(
    data: Annotated[Path, typer.Option(metavar="DIR", help="Holds towers/, powerline/, urban/ and street/.")],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    overwrite: shell.Overwrite = False,
) -> None:
    build_objects(data, out, overwrite)
    print(out)


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
