"""A double-track line around one support, with the geometry that a survey should find."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from data_prep.cloud import UP
from data_prep.simulate.design import Design, draw_design
from data_prep.simulate.solids import Solids
from data_prep.simulate.supports import Suspension, add_cantilever, add_mast, mast_point
from data_prep.simulate.track import Track, draw_alignment
from data_prep.simulate.wires import add_catenary, hanging


@dataclass(frozen=True)
class Truth:
    """x, y, z is the contact wire's underside at the support. Stagger and cant are positive to the right."""

    track: str
    wire: int
    x: float
    y: float
    z: float
    height_mm: float
    stagger_mm: float
    cant_mm: float
    steady_arm_slope_deg: float


@dataclass(frozen=True)
class Line:
    """The support is at chainage 0. The scene is `start` to `end`, from `floor` above the axis upwards."""

    tracks: tuple[Track, Track]
    rods: np.ndarray
    truth: list[Truth]
    start: float
    end: float
    floor: float


def build_line(rng: np.random.Generator, double_arm: bool) -> Line:
    design, solids, truth, lowest = draw_design(rng), Solids(), [], []
    spans = np.clip(rng.triangular(40, 45, 65) + rng.uniform(-3, 3, 2), 40, 65)
    alignment, outer = draw_alignment(rng, reach=80)
    tracks = Track(alignment, -design.track_spacing / 2, -1), Track(alignment, design.track_spacing / 2, 1)
    top = design.contact_height + design.system_height + rng.uniform(0.5, 1.3) + 0.5 * (design.mast == "portal")
    for name, track in zip(("left", "right"), tracks, strict=True):
        masts = np.array([-spans[0], 0, spans[1]]) + (design.mast != "portal") * rng.uniform(-0.5, 0.5)
        catenaries = [_staggered(rng, design, masts, outer)]
        if double_arm:
            catenaries = _overlap(rng, catenaries[0])
            add_crossbars(solids, track, design, [held[1].chainage for held in catenaries])
        for wire, held in enumerate(catenaries):
            add_catenary(solids, track, design, held, rng)
            lowest.append(add_cantilever(solids, track, design, held[1], rng))
            truth.append(truth_of(name, wire, track, held[1]))
        add_mast(solids, track, design, masts[1], top)
        add_line_wires(solids, track, design, masts, top, rng)
    floor = min(lowest) - rng.uniform(0.1, 0.4)
    return Line(tracks, solids.rods(), truth, -spans[0] / 2, spans[1] / 2, floor)


def _staggered(rng: np.random.Generator, design: Design, masts: np.ndarray, outer: int) -> list[Suspension]:
    """Staggered to alternate sides on straight track, and outwards in a curve."""
    first = int(rng.choice([-1, 1]))
    return suspensions(rng, design, masts, [outer or first * (-1) ** index for index in range(len(masts))])


def suspensions(rng: np.random.Generator, design: Design, masts: np.ndarray, sides: list[int]) -> list[Suspension]:
    return [
        Suspension(
            chainage=float(chainage),
            stagger=side * (design.stagger + rng.normal(0, 0.015)),
            height=design.contact_height + rng.normal(0, 0.012),
            system_height=design.system_height + rng.normal(0, 0.02),
            slope=np.radians(rng.triangular(6, 10, 13)),
            pull=side,
        )
        for chainage, side in zip(masts, sides, strict=True)
    ]


def _overlap(rng: np.random.Generator, held: list[Suspension]) -> list[list[Suspension]]:
    """Two catenaries side by side, of which the second rises out of use towards one end."""
    apart, beside = rng.uniform(1, 1.6) * rng.choice([-1, 1]), rng.uniform(0.2, 0.5) * -held[1].pull
    lifts = np.array([0, rng.uniform(0, 0.5), 0.5])[:: rng.choice([-1, 1])]
    working = [replace(each, chainage=each.chainage - apart / 2) for each in held]
    idle = [
        replace(
            each,
            chainage=each.chainage + apart / 2,
            stagger=each.stagger + beside,
            height=each.height + lift,
            system_height=each.system_height - 0.4 * lift,
            slope=np.radians(rng.triangular(6, 10, 13)),
            pull=each.pull * int(rng.choice([-1, 1])),
        )
        for each, lift in zip(held, lifts, strict=True)
    ]
    return [working, idle]


def add_crossbars(solids: Solids, track: Track, design: Design, chainages: list[float]) -> None:
    for height in (design.contact_height, design.contact_height + design.system_height):
        start, end = (mast_point(track, design, chainage, height, -0.14) for chainage in chainages)
        solids.box("others", start, end, (0.12, 0.06), UP)


def add_line_wires(
    solids: Solids, track: Track, design: Design, masts: np.ndarray, top: float, rng: np.random.Generator
) -> None:
    feeder = design.feeder, top - rng.uniform(0.1, 0.5), rng.uniform(0.5, 1.1), 0.022
    earth = design.earth_wire, design.contact_height + rng.uniform(0.6, 1.5), rng.uniform(0.2, 0.5), 0.015
    for present, height, outwards, diameter in (feeder, earth):
        if present:
            held = [mast_point(track, design, chainage, height, outwards) for chainage in masts]
            for chainage, wire in zip(masts[1:-1], held[1:-1], strict=True):
                solids.tube("others", [mast_point(track, design, chainage, height + 0.1), wire + 0.1 * UP], 0.06)
            for start, end in pairwise(held):
                solids.tube("others", hanging(start, end, rng.uniform(0.4, 1.0)), diameter)


def truth_of(name: str, wire: int, track: Track, held: Suspension) -> Truth:
    x, y, z = track.point(held.chainage, held.stagger, held.height)
    cant = float(track.alignment.cant(held.chainage))
    return Truth(name, wire, x, y, z, 1000 * held.height, 1000 * held.stagger, 1000 * cant, np.degrees(held.slope))
