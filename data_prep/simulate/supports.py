"""Masts, and the cantilevers that hold the wires."""

from dataclasses import dataclass

import numpy as np

from data_prep.cloud import UP
from data_prep.simulate.design import Design
from data_prep.simulate.solids import Solids
from data_prep.simulate.track import Track

MAST_WIDTH = 0.28


@dataclass(frozen=True)
class Suspension:
    """Where one catenary is held. `height` is to the contact wire's underside; `pull` is +1 if pulled to the right."""

    chainage: float
    stagger: float
    height: float
    system_height: float
    slope: float
    pull: int

    def contact(self, track: Track, design: Design) -> np.ndarray:
        return track.point(self.chainage, self.stagger, self.height + design.contact_diameter / 2)


def add_cantilever(solids: Solids, track: Track, design: Design, held: Suspension, rng: np.random.Generator) -> float:
    """Add the arms of one support, and return the height of their lowest part above the line's axis."""
    side = track.side
    axis, ahead, right = track.alignment.frame(held.chainage)
    contact = held.contact(track, design)
    wire = side * (contact - axis) @ right
    mast = side * track.offset + design.mast_distance - MAST_WIDTH / 2 - wire

    def at(towards_mast: float, above_wire: float) -> np.ndarray:
        return contact + side * towards_mast * right + above_wire * UP

    top = held.system_height - 0.08
    tip = at(-rng.uniform(0.2, 0.5), top)
    _insulated(solids, "straight cantilever", at(mast, top), tip, design)
    solids.box("others", at(0, top), at(0, held.system_height + 0.02), (0.1, 0.06), ahead)

    pull = side * held.pull
    heel = pull * design.steady_length * np.cos(held.slope), 0.04 + design.steady_length * np.sin(held.slope)
    rise = max(design.registration_rise, heel[1] + 0.08)
    joint = rng.uniform(0.15, 0.5)
    drop = np.clip((mast - joint) * np.tan(design.oblique_angle), top - rise + 0.5, top - rise + 0.75)
    joint = max(joint, mast - drop / np.tan(design.oblique_angle))
    _insulated(solids, "oblique cantilever", at(mast, top - drop), at(joint, top - 0.06), design)

    root = mast - (mast - joint) * (rise - top + drop) / (drop - 0.06)
    end = min(heel[0], 0) - rng.uniform(0.15, 0.4)
    solids.tube("registration arm", [at(root, rise), at(end, rise)], design.registration_diameter)
    solids.box("steady arm", at(0, 0.04), at(*heel), (0.02, 0.04), ahead)
    solids.box("others", at(0, 0.006), at(0, 0.04), (0.05, 0.025), ahead)
    solids.box("others", at(heel[0], heel[1] - 0.02), at(min(heel[0], root), rise), (0.04, 0.05), ahead)
    solids.tube("others", [at(end + 0.1, rise), at(0, top)], 0.005, returns=0.6)
    if rng.random() < 0.6:
        solids.tube("others", [at(root, rise), at(mast - design.insulator_length - 0.3, top)], 0.04)
    return float(min(at(mast, top - drop)[2], contact[2]) - axis[2])


def _insulated(solids: Solids, name: str, start: np.ndarray, end: np.ndarray, design: Design) -> None:
    along = (end - start) / np.linalg.norm(end - start)
    live = start + along * (0.1 + design.insulator_length)
    solids.tube("others", [start, live], 0.07)
    for shed in np.arange(0.2, design.insulator_length, 0.07):
        solids.tube("others", [start + along * shed, start + along * (shed + 0.02)], 0.16)
    solids.tube(name, [live, end], design.cantilever_diameter)


def mast_point(track: Track, design: Design, chainage: float, height: float, outwards: float = 0) -> np.ndarray:
    axis, _, right = track.alignment.frame(chainage)
    return axis + (track.offset + track.side * (design.mast_distance + outwards)) * right + height * UP


def add_mast(solids: Solids, track: Track, design: Design, chainage: float, top: float, whole: bool = False) -> None:
    """Unless `whole`, only the part near the wires."""
    _, ahead, right = track.alignment.frame(chainage)
    foot = design.contact_height - (0.7 if design.mast == "drop post" else design.contact_height + 0.7 if whole else 2)
    low, high = mast_point(track, design, chainage, foot), mast_point(track, design, chainage, top)
    if design.mast == "h-section":
        solids.box("others", low, high, (0.012, MAST_WIDTH), ahead)
        for flange in (-0.5, 0.5):
            shift = flange * MAST_WIDTH * right
            solids.box("others", low + shift, high + shift, (0.26, 0.018), ahead)
    else:
        solids.tube("others", [low, high], 0.16 if design.mast == "drop post" else MAST_WIDTH)
    if design.mast == "portal":
        middle = track.alignment.frame(chainage)[0] + top * UP
        for shift in (0.2 * ahead, -0.2 * ahead, -0.4 * UP):
            solids.tube("others", [high + shift, middle + shift], 0.08)
