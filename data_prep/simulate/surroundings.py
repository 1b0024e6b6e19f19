"""What stands on and beside a line, apart from its overhead wires. All of it is "others"."""

from itertools import product

import numpy as np

from data_prep.cloud import UP
from data_prep.simulate.railway import Railway
from data_prep.simulate.solids import Solids
from data_prep.simulate.track import RAIL_CENTRES

_RAIL_PROFILE = [
    # Across, up, size, and whether it is round: a 73 mm head with 13 mm corners, the web and the foot.
    (0, -0.0065, (0.047, 0.013), False),
    (-0.0235, -0.013, (0.026, 0.026), True),
    (0.0235, -0.013, (0.026, 0.026), True),
    (0, -0.029, (0.073, 0.032), False),
    (0, -0.1, (0.017, 0.12), False),
    (0, -0.166, (0.15, 0.02), False),
]


def add_rails(solids: Solids, railway: Railway, start: float, end: float) -> None:
    for track in railway.tracks:
        centre, _, right, normal = track.frame(np.arange(start, end, 0.15))
        for side, (across, up, size, is_round) in product((-0.5, 0.5), _RAIL_PROFILE):
            path = centre + (side * RAIL_CENTRES + across) * right + up * normal
            solids.pieces(path[:-1], path[1:], size, None if is_round else right[:-1])


def add_trees(solids: Solids, railway: Railway, start: float, end: float, count: int, rng: np.random.Generator) -> None:
    for chainage in rng.uniform(start, end, count):
        if railway.in_tunnel(chainage):
            continue
        distance, height = rng.uniform(5.5, 18), rng.uniform(2, 18)
        foot, radius = _beside(railway, chainage, rng.choice([-1, 1]) * distance), min(distance - 3.3, height / 4)
        solids.tube("others", [foot, foot + 0.8 * height * UP], rng.uniform(0.08, 0.4))
        spread = rng.normal(size=(int(25 * radius * height), 3))
        spread *= (rng.random(len(spread)) ** (1 / 3) / np.linalg.norm(spread, axis=1))[:, None]
        leaves = foot + 0.62 * height * UP + spread * [radius, radius, 0.38 * height]
        solids.pieces(leaves, leaves + rng.normal(0, 0.15, leaves.shape), (rng.uniform(0.05, 0.25),) * 2)


def add_furniture(solids: Solids, railway: Railway, start: float, end: float, rng: np.random.Generator) -> None:
    """Sheds, walls, signals, fences and a power line, each present or not."""
    for _ in range(rng.poisson(2)):
        chainage, distance = rng.uniform(start, end), rng.choice([-1, 1]) * rng.uniform(6, 16)
        height, depth = rng.uniform(1.5, 9), float(rng.choice([0.2, rng.uniform(1, 4)]))
        ends = [_beside(railway, chainage + each, distance) + height / 2 * UP for each in (0, rng.uniform(2, 20))]
        solids.box("others", ends[0], ends[1], (height, depth), UP)
    for _ in range(rng.poisson(2)):
        foot = _beside(railway, rng.uniform(start, end), rng.choice([-1, 1]) * rng.uniform(2.5, 9))
        top = foot + rng.uniform(2, 12) * UP
        solids.tube("others", [foot, top], rng.uniform(0.06, 0.3))
        solids.box("others", top, top + rng.normal(0, 0.4, 3), (rng.uniform(0.05, 0.8), 0.1), rng.normal(size=3))
    for heights in (rng.uniform(0.5, 2.2, 3), rng.uniform(6, 11) + rng.uniform(0, 1.2, 3)):
        if rng.random() < 0.25:
            distance, span = rng.choice([-1, 1]) * rng.uniform(5, 14), 5 * heights.max()
            feet = np.array([_beside(railway, each, distance) for each in np.arange(start, end + span, span)])
            for foot in feet:
                solids.tube("others", [foot, foot + heights.max() * UP], 0.03 * heights.max())
            for height in heights:
                solids.tube("others", feet + height * UP + rng.normal(0, 0.03 * height, 3) * [1, 1, 0], 0.012)


def add_trusses(solids: Solids, railway: Railway, rng: np.random.Generator) -> None:
    """A lattice girder across all tracks at each mast. It may hang low enough for the messengers to pass over it."""
    design, bay, tube = railway.design, rng.uniform(0.5, 2.5), rng.uniform(0.04, 0.14)
    low = design.contact_height + rng.choice([rng.uniform(0.3, 0.8), design.system_height + rng.uniform(0.3, 1.2)])
    depth, width, shift = rng.uniform(0.4, 1.3), rng.uniform(0.3, 0.9), rng.choice([-1, 1]) * rng.uniform(0.2, 0.5)
    reach = railway.tracks[-1].offset + design.mast_distance + rng.uniform(0, [6, 6]) * (rng.random(2) < 0.4)
    for chainage in railway.masts:
        axis, ahead, right = railway.alignment.frame(chainage)
        nodes = axis + low * UP + np.linspace(-reach[0], reach[1], 2 + int(reach.sum() / bay))[:, None] * right
        zigzag = (np.arange(len(nodes)) % 2)[:, None]
        for face in (shift, shift + np.sign(shift) * width):
            for rise in (0, depth):
                solids.tube("others", nodes[[0, -1]] + face * ahead + rise * UP, tube)
            solids.tube("others", nodes + face * ahead + zigzag * depth * UP, tube / 2)
            for leg in nodes[[0, -1]] + face * ahead:
                solids.tube("others", [leg - (low + 0.7) * UP, leg + (depth + 1) * UP], 1.5 * tube)
        solids.tube("others", nodes + (shift + np.sign(shift) * width * zigzag) * ahead + depth * UP, tube / 2)


def add_bridge(solids: Solids, railway: Railway, chainage: float, rng: np.random.Generator) -> None:
    design, width = railway.design, rng.uniform(4, 12)
    soffit = design.contact_height + design.system_height + rng.uniform(1.0, 1.8)
    for along in chainage + np.arange(0, width, 0.5):
        left, right = (_beside(railway, along, side * 6) for side in (-1, 1))
        ahead = railway.alignment.frame(along)[1]
        solids.box("others", left + (soffit + 1.2) * UP, right + (soffit + 1.2) * UP, (0.5, 1.0), ahead)
        for foot in (left, right):
            solids.box("others", foot, foot + (soffit + 1.2) * UP, (0.5, 0.8), ahead)


def _beside(railway: Railway, chainage: float, distance: float) -> np.ndarray:
    """On the ground, `distance` to the right of the rightmost track or, if negative, to the left of the leftmost."""
    axis, _, right = railway.alignment.frame(chainage)
    return np.asarray(axis + (railway.tracks[-1 if distance > 0 else 0].offset + distance) * right - 0.7 * UP)
