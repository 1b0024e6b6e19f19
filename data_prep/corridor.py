"""A raw survey, reduced tile by tile to what lies along its routes, and read back by stretch."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from data_prep import formats
from data_prep.boxes import KEPT, between, kept_points
from data_prep.cloud import Origin
from data_prep.datasets.sources import ReadOptions, find_files
from data_prep.errors import PmfrError, reading
from data_prep.files import atomic, digest, read_json, write_json
from data_prep.progress import log, progress_bar
from data_prep.routes import BEYOND_THE_ENDS, Route, routes_of
from data_prep.scan import Scan
from data_prep.trajectory import read_trajectory
from data_prep.workers import outcomes

_PIECE = 50
_CHUNK_POINTS = 3_000_000
_FACTS = "tile.json"


@dataclass(frozen=True)
class Stretch:
    """Metres along the route numbered `track`, from 1."""

    track: int
    start: float
    end: float


@dataclass(frozen=True)
class Corridor:
    """`tiles` holds each readable file's pieces and what it has; `broken` says why others could not be read."""

    files: list[Path]
    routes: list[Route]
    origin: Origin
    work: Path
    options: ReadOptions
    width: float
    tiles: dict[int, dict[str, Any]] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)

    def all_have(self, fact: str) -> bool:
        return all(tile[fact] for tile in self.tiles.values() if tile["pieces"])

    def stretches(self, length: float) -> list[Stretch]:
        return [
            Stretch(track, start, min(start + length, route.length + BEYOND_THE_ENDS))
            for track, route in enumerate(self.routes, 1)
            for start in range(-BEYOND_THE_ENDS, int(route.length), int(length))
        ]

    def read(self, stretch: Stretch, margin: float = 0) -> np.ndarray:
        """In an order that does not depend on that of the files, or of their points."""
        start, end = stretch.start - margin, stretch.end + margin
        names = {_piece_name(stretch.track, piece) for piece in range(int(start // _PIECE), int(end // _PIECE) + 1)}
        paths = [
            self.work / str(n) / name for n, tile in self.tiles.items() for name in names.intersection(tile["pieces"])
        ]
        kept = np.concatenate([np.zeros(0, KEPT), *(np.fromfile(path, KEPT) for path in paths)])
        return between(kept[np.argsort(kept["along"] + 1e-7 * kept["xyz"][:, 2])], start, end)

    def reduce_tile(self, number: int) -> dict[str, Any]:
        folder = self.work / str(number)
        if not folder.exists():
            scan = Scan(self.files[number], self.options.label_field, self.options.columns, _CHUNK_POINTS)
            if self.options.label_field and scan.origin.why_unlabelled:
                raise PmfrError(f"{scan.path}: {scan.origin.why_unlabelled}")
            with atomic(folder) as draft:
                draft.mkdir()
                self._write_pieces(scan, number, draft)
                facts = {"labels": not scan.origin.why_unlabelled, "colour": scan.summary.colour_peak > 0}
                pieces = sorted(path.name for path in draft.iterdir())
                write_json(draft / _FACTS, facts | {"points": len(scan), "pieces": pieces})
        return dict(read_json(folder / _FACTS))

    def _write_pieces(self, scan: Scan, number: int, folder: Path) -> None:
        start = 0
        for chunk in scan.chunks():
            for track, route in enumerate(self.routes, 1):
                kept = kept_points(chunk, route, self.width)
                kept["tile"], kept["row"] = number, kept["row"] + start
                kept = kept[np.argsort((kept["along"] // _PIECE).astype(np.int32), kind="stable")]
                pieces, starts = np.unique(kept["along"] // _PIECE, return_index=True)
                for piece, points in zip(pieces, np.split(kept, starts[1:]), strict=False):
                    with (folder / _piece_name(track, int(piece))).open("ab") as file:
                        file.write(points.tobytes())
            start += len(chunk)


@contextmanager
def open_corridor(
    paths: Sequence[str | Path],
    trajectory: Path,
    out: Path,
    options: ReadOptions,
    width: float,
    crs: str | None,
    scheduler: str | None,
) -> Iterator[Corridor]:
    """Its work stays in a folder beside `out` until the block succeeds, so the same call again resumes."""
    files = [found.path.resolve() for found in find_files(list(map(Path, paths)))]
    files = [file for file in dict.fromkeys(files) if file != trajectory.resolve()]
    if missing := [file for file in files if not file.exists()]:
        raise PmfrError(f"{missing[0]}: no such file")
    origin, boxes = _extents(files, options, crs)
    positions = read_trajectory(trajectory, origin.crs)
    _check_overlap(trajectory, positions, boxes)
    routes = routes_of(positions * origin.metres_per_unit, trajectory)
    log.info("%d tiles; tracks of %s", len(files), " and ".join(f"{route.length:,.0f} m" for route in routes))

    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in [*files, trajectory.resolve()]]
    unfinished = out.resolve().with_name(f".{out.resolve().name}.unfinished")
    corridor = Corridor(files, routes, origin, unfinished / digest([stamps, vars(options), width, crs]), options, width)
    tiles, broken = {}, []
    with progress_bar("reading tiles", len(files)) as advance:
        for number, facts in outcomes(corridor.reduce_tile, range(len(files)), scheduler, threads=2):
            if isinstance(facts, PmfrError):
                broken.append(str(facts))
            else:
                tiles[number] = facts
            advance(1)
    if not any(facts["pieces"] for facts in tiles.values()):
        shutil.rmtree(unfinished, ignore_errors=True)
        raise PmfrError(min(broken) if broken else f"{trajectory}: misses the cloud: no point lies along it")
    for message in sorted(broken):
        log.error("%s", message)
    yield replace(corridor, tiles=dict(sorted(tiles.items())), broken=sorted(broken))
    shutil.rmtree(unfinished)


def _piece_name(track: int, piece: int) -> str:
    return f"{track}_{piece}"


def _extents(files: list[Path], options: ReadOptions, crs: str | None) -> tuple[Origin, np.ndarray]:
    """What the first file says of its coordinates, and each readable file's corners, from its header if it has one."""
    origins, boxes, errors = [], list[Any](), []
    for file in files:
        try:
            with reading(file, formats.format_of(file)):
                origin = formats.module("las").describe(file) if formats.format_of(file) == "las" else None
            if origin and (origin.las_header.maxs > origin.las_header.mins).any():
                boxes.append([origin.las_header.mins, origin.las_header.maxs])
            else:
                scan = options.open(file)
                origin, boxes = scan.origin, [*boxes, scan.summary.bounds]
            origins.append(replace(origin, name=str(file), las_header=None))
        except PmfrError as error:  # Named when the tiles are read.
            errors.append(error)
    if not origins:
        raise errors[0] if errors else PmfrError("no scan was given, apart from the trajectory")
    origins[0].require_metric()
    return (replace(origins[0], crs=_named_crs(crs)) if crs else origins[0]), np.array(boxes)


def _named_crs(name: str) -> Any:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        return CRS(name)
    except CRSError as error:
        raise PmfrError(f"expected a CRS such as EPSG:4547, received {name!r}") from error


def _check_overlap(path: Path, positions: np.ndarray, boxes: np.ndarray) -> None:
    def meets(plan: np.ndarray) -> bool:
        return bool(((boxes[:, 0, :2] <= plan.max(0) + 5) & (boxes[:, 1, :2] >= plan.min(0) - 5)).all(1).any())

    if meets(positions[:, :2]):
        return
    if meets(positions[:, 1::-1]):
        raise PmfrError(f"{path}: misses the cloud, because its axes are swapped; exchange easting and northing")
    here, there = (", ".join(f"{value:.6g}" for value in xy) for xy in (positions[0, :2], boxes[0, :, :2].mean(0)))
    raise PmfrError(f"{path}: misses the cloud, so it may be in another CRS: it starts at {here}, the cloud at {there}")
