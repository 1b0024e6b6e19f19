"""Scenes that vary far more than the paper's, so that a network trained on them carries over to other lines."""

from dataclasses import replace

import numpy as np

from data_prep.classes import OTHERS
from data_prep.cloud import Cloud
from data_prep.simulate import surroundings
from data_prep.simulate.design import Design, draw_design
from data_prep.simulate.railway import Railway, add_overhead_line, bore_tunnel, lay_tracks
from data_prep.simulate.scanner import WIRE_POINTS_A_METRE, Scanner, draw_scanner, scan
from data_prep.simulate.solids import Solids
from data_prep.simulate.track import Alignment

HELD_OUT = ("tight curve", "steep gradient", "six tracks", "road bridge")
"""Kinds of line that are made only when asked for by name, and so are never trained on."""


def varied_scene(seed: int, number: int, kind: str | None = None) -> Cloud:
    """One to three spans without colour. A scene of a HELD_OUT `kind` is whole, and has the paper's scanner."""
    rng = np.random.default_rng([seed, number, 2])
    rough = kind is None and rng.random() < 0.3
    wire_points = 130 if kind else _log_uniform(rng, *(10, 80) if rough else (30, 300 if rng.random() < 0.85 else 3000))
    length = rng.uniform(40, 50 if wire_points > 300 else 130 if rough else 80)
    railway, scanner = _draw_railway(rng, length, kind), _draw_scanner(rng, rough)
    track, stretch, overhead = railway.tracks[rng.integers(len(railway.tracks))], (-12, length + 12), Solids()
    add_overhead_line(overhead, railway, rng)
    if len(railway.tracks) > 2 or (not railway.tunnel and rng.random() < 0.15 + 0.3 * rough):
        surroundings.add_trusses(overhead, railway, rng)
    rods = overhead.rods()
    rods = rods[np.abs(railway.alignment.locate(rods["centre"])[0] - length / 2) < length / 2 + 1]
    density = wire_points / WIRE_POINTS_A_METRE
    if rough:  # A wide beam returns from a thin wire that it only grazes, and droppers are often lost altogether.
        footprint = rng.uniform(0, 0.025)
        rods["half"][:, 1:] += footprint * (rods["half"][:, 1:] > 0.003 * rng.integers(2))
        density /= 1 + footprint / 0.007
    parts = [scan(rods, track, stretch, scanner, density, rng)]

    view = (
        "whole"
        if kind
        else rng.choice(["whole", "overhead", "one track"], p=[0.6, 0.2, 0.2] if rough else [0.2, 0.45, 0.35])
    )
    if view != "overhead" or railway.tunnel:
        beside = Solids()
        surroundings.add_rails(beside, railway, 0, length if view == "whole" else 1)
        surroundings.add_trees(beside, railway, 0, length, int(rng.integers(12)), rng)
        surroundings.add_furniture(beside, railway, 0, length, rng)
        if kind == "road bridge":
            surroundings.add_bridge(beside, railway, rng.uniform(5, length - 15), rng)
        sparse = min(density, _log_uniform(rng, 0.01, 0.15) if view == "whole" else _log_uniform(rng, 0.03, 0.4))
        terrain = railway.terrain(rng) if view == "whole" or railway.tunnel else None
        parts.append(scan(beside.rods(), track, stretch, scanner, sparse, rng, terrain))

    xyz, labels = map(np.concatenate, zip(*parts, strict=True))
    chainage, height = railway.alignment.locate(xyz)
    kept = (chainage >= 0) & (chainage < length)
    kept &= (height > 0.5) | (rng.random(len(xyz)) < _log_uniform(rng, 0.05, 1))  # Exports often thin the ground.
    if view != "whole":
        kept &= (height > railway.design.contact_height - rng.uniform(0.3, 2.5)) & (height < rng.uniform(9, 12))
    if view == "one track":
        centre, _, right, _ = track.frame(chainage)
        kept &= np.abs(np.einsum("ij,ij->i", xyz - centre, right)) < rng.uniform(3.2, 4.5)
    xyz, labels = xyz[kept], labels[kept]
    if rough:
        xyz = xyz + rng.normal(0, rng.uniform(0, 0.012), xyz.shape)
    dust = rng.uniform(xyz.min(0), xyz.max(0), (rng.integers(30), 3))
    return Cloud(np.r_[xyz, dust].round(3), labels=np.r_[labels, np.full(len(dust), OTHERS)])


def _draw_railway(rng: np.random.Generator, length: float, kind: str | None) -> Railway:
    design = _draw_design(rng)
    radius = rng.uniform(250, 500) if kind == "tight curve" else _log_uniform(rng, 900, 9000)
    turn = rng.choice([-1, 1]) * (kind == "tight curve" or rng.random() < 0.55) * rng.uniform([0.3, 0.7], 1)
    gradient = rng.choice([-1, 1]) * (
        rng.uniform(0.045, 0.07) if kind == "steep gradient" else rng.triangular(0, 0, 0.03)
    )
    cant = turn * min(0.175, rng.uniform(100, 700) / radius)
    knots = np.array([-220, length + 220])
    alignment = Alignment(knots, turn / radius, cant, np.full(2, gradient), rng.uniform(0, 2 * np.pi))
    count = 6 if kind == "six tracks" else int(rng.choice([1, 2, 3, 4], p=[0.3, 0.5, 0.13, 0.07]))
    tracks = lay_tracks(alignment, design, count, rng)

    span = rng.uniform(27, 36) if kind == "tight curve" else rng.uniform(38, 68)
    masts = rng.uniform(5, 35) + span * np.arange(-2, length / span + 1)
    masts += rng.uniform(-2, 2, len(masts))
    overlaps = (int(rng.integers(1, 4)),) if rng.random() < 0.3 else ()
    in_tunnel = kind is None and count <= 2 and rng.random() < 0.1
    tunnel = bore_tunnel(design, tracks, rng.uniform(-100, 20), length + 100) if in_tunnel else None
    return Railway(design, tracks, masts, overlaps, tunnel)


def _draw_design(rng: np.random.Generator) -> Design:
    design = draw_design(rng)
    if rng.random() < 0.5:
        return design
    return replace(
        design,
        track_spacing=rng.uniform(3.8, 6.0),
        contact_height=rng.uniform(4.8, 6.5),
        system_height=rng.uniform(1.1, 2.1),
        stagger=rng.uniform(0.1, 0.45),
        sag_at_50_m=rng.uniform(0.25, 0.95),
        droppers=int(rng.integers(4, 10)),
        first_dropper=rng.uniform(2.5, 5.5),
        stitch_length=rng.uniform(12, 20) * (rng.random() < 0.4),
        stitch_depth=rng.uniform(0.12, 0.4),
        cantilever_diameter=rng.uniform(0.042, 0.08),
        registration_diameter=rng.uniform(0.032, 0.06),
        insulator_length=rng.uniform(0.4, 0.85),
        mast_distance=rng.uniform(2.5, 3.7),
    )


def _draw_scanner(rng: np.random.Generator, rough: bool) -> Scanner:
    scanner = draw_scanner(rng)
    if rng.random() < 0.3:
        scanner = replace(scanner, height=rng.uniform(1.5, 3.6), yaw=rng.uniform(0.1, 0.8))
    noise = rng.uniform(0.005, 0.03) if rough else rng.uniform(0.002, 0.012) if rng.random() < 0.25 else scanner.noise
    return replace(scanner, noise=noise)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
