"""A raw survey: a double-track line scanned from a vehicle, in tiles, with its trajectory and its true geometry."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.classes import OCS
from data_prep.cloud import Cloud
from data_prep.datasets.sources import CLASSES_FILE, GEOMETRY, SOURCE_FILE, TRAJECTORY
from data_prep.errors import PmfrError
from data_prep.files import atomic, check_output, write_csv, write_json, write_text
from data_prep.progress import tracked
from data_prep.scan import write_cloud
from data_prep.simulate import VERSION, surroundings
from data_prep.simulate.design import draw_design
from data_prep.simulate.railway import Railway, add_overhead_line, bore_tunnel, lay_tracks
from data_prep.simulate.scanner import draw_scanner, scan
from data_prep.simulate.solids import Solids
from data_prep.simulate.track import draw_route

TILE_LENGTH = 50.0
SPEED = 60 / 3.6
_RECORDS_A_SECOND = 20
_MASTS_BETWEEN_OVERLAPS = 14
_SEEN_FROM = 45.0


class SimulatedRun:
    """`density` 1 is a 600 kHz scanner at 60 km/h. `noise` and `cant` are in metres; with a cant, it never changes.

    The vehicle goes up the left track and, if `both_ways`, comes back on the right one.
    """

    def __init__(
        self,
        seed: int,
        length: float = 1000,
        density: float = 1.0,
        noise: float = 0.005,
        cant: float | None = None,
        both_ways: bool = False,
    ) -> None:
        for name, value, low, high in [
            ("length", length, 50, 100_000),
            ("density", density, 0.01, 10),
            ("noise", noise, 0, 0.05),
            ("cant", cant or 0, 0, 0.2),
        ]:
            if not low <= value <= high:
                raise PmfrError(f"expected a {name} from {low:g} to {high:,g}, received {value:g}")
        self.seed, self.length, self.density = seed, length, density
        self.description = f"simulated survey (simulator {VERSION}, seed {seed}, {length:g} m, density {density:g})"
        rng, solids = np.random.default_rng([seed, 3]), Solids()
        self._railway = _draw_railway(rng, length, cant)
        self._truth = add_overhead_line(solids, self._railway, rng)
        surroundings.add_trees(solids, self._railway, 0, length, round(length / 15), rng)
        self._rods, self._terrain = solids.rods(), self._railway.terrain(rng)
        self._scanner = replace(draw_scanner(rng), noise=noise)
        self._place = np.round(rng.uniform([400_000, 3_400_000, 50], [600_000, 3_700_000, 300]))
        self._driven = self._railway.tracks[: 1 + both_ways]
        self.tiles = len(self._driven) * int(np.ceil(length / TILE_LENGTH))

    def tile(self, number: int) -> Cloud:
        """What the scanner saw from one stretch of track, so neighbouring tiles overlap by a few metres."""
        driven, place = divmod(number, self.tiles // len(self._driven))
        start, end = place * TILE_LENGTH, min(self.length, (place + 1) * TILE_LENGTH)
        middle, rails = self._railway.alignment.frame((start + end) / 2)[0], Solids()
        near = np.linalg.norm(self._rods["centre"] - middle, axis=1) < TILE_LENGTH / 2 + _SEEN_FROM
        surroundings.add_rails(rails, self._railway, start - 12, end + 12)
        rods, rng = np.r_[self._rods[near], rails.rods()], np.random.default_rng([self.seed, 4, number])
        xyz, labels = scan(rods, self._driven[driven], (start, end), self._scanner, self.density, rng, self._terrain)
        return Cloud((xyz + self._place).round(3), labels=labels)

    def trajectory(self) -> np.ndarray:
        """Time, x, y and z of an inertial unit that is off centre and sways. It stands still, and backs up once."""
        rng, tunnel = np.random.default_rng([self.seed, 5]), self._railway.tunnel
        aside, above = rng.choice([-1, 1]) * rng.uniform(0.15, 0.45), rng.uniform(1.2, 2.8)
        stop = tunnel.start - 15 if tunnel else self.length / 2
        times = np.cumsum([0, stop / SPEED, 60, 15, 5, (self.length - stop + 20) / SPEED])
        clock = np.arange(0, times[-1], 1 / _RECORDS_A_SECOND)
        outward = np.interp(clock, times, [0, stop, stop, stop - 20, stop - 20, self.length])
        back = np.arange(self.length, 0, -SPEED / _RECORDS_A_SECOND)
        paths = []
        for track, chainage, facing in zip(self._driven, (outward, back), (1, -1), strict=False):
            centre, _, right, normal = track.frame(chainage)
            sway = 0.02 * np.sin(chainage / 2.9 + rng.uniform(0, 7)) + 0.015 * np.sin(chainage / 7.3)
            paths.append(centre + (facing * aside + sway)[:, None] * right + above * normal)
        xyz = np.concatenate(paths) + self._place
        return np.c_[300_000 + np.arange(len(xyz)) / _RECORDS_A_SECOND, xyz + rng.normal(0, 0.004, xyz.shape)]

    def geometry(self) -> list[dict[str, Any]]:
        """A row for each wire at each support of the tracks that were driven."""
        return [
            {"chainage_m": chainage}
            | asdict(replace(each, x=each.x + self._place[0], y=each.y + self._place[1], z=each.z + self._place[2]))
            for chainage, each in self._truth
            if 0 <= chainage <= self.length and int(each.track) <= len(self._driven)
        ]

    def write(self, out: str | Path, overwrite: bool = False) -> None:
        out = Path(out)
        check_output(out, overwrite, marker=SOURCE_FILE)
        with atomic(out) as draft, ThreadPoolExecutor(2) as pool:
            written = pool.map(lambda n: write_cloud(draft / f"tiles/tile_{n:04}.laz", self.tile(n)), range(self.tiles))
            for _ in tracked(range(self.tiles), "simulating"):
                next(written)
            rows = [[round(v, 4) if isinstance(v, float) else v for v in row.values()] for row in self.geometry()]
            write_csv(draft / GEOMETRY, [["chainage_m", *asdict(self._truth[0][1])], *rows])
            np.savetxt(
                draft / TRAJECTORY,
                self.trajectory(),
                "%.3f",
                "\t",
                header="TIME\tEASTING\tNORTHING\tHEIGHT",
                comments="",
            )
            write_text(draft / CLASSES_FILE, OCS.to_toml())
            write_json(draft / SOURCE_FILE, {"description": self.description})


def _draw_railway(rng: np.random.Generator, length: float, cant: float | None) -> Railway:
    design = draw_design(rng)
    design = replace(design, mast="h-section") if design.mast == "drop post" else design
    tracks = lay_tracks(draw_route(rng, length, cant), design, 2, rng)
    masts = rng.uniform(-40, -25) + np.r_[0, np.cumsum(rng.triangular(40, 48, 65, int(length / 40) + 2))]
    masts = masts[masts < length + 70]
    overlaps = tuple(range(rng.integers(3, 7), len(masts) - 2, _MASTS_BETWEEN_OVERLAPS))
    start = rng.uniform(0.3, 0.7) * length
    tunnel = bore_tunnel(design, tracks, start, start + min(400, length / 6)) if length >= 300 else None
    return Railway(design, tracks, masts, overlaps, tunnel)
