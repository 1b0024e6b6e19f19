"""The wires between the supports."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from data_prep.cloud import UP
from data_prep.simulate.design import Design
from data_prep.simulate.solids import Solids
from data_prep.simulate.supports import Suspension
from data_prep.simulate.track import Track

_SHORTEST_DROPPER = 0.35
_MISSED_DROPPERS = 0.08


def hanging(start: np.ndarray, end: np.ndarray, sag: float, shares: np.ndarray | None = None) -> np.ndarray:
    """Points on a wire that is straight in plan and a parabola in section."""
    share = (np.linspace(0, 1, 33) if shares is None else shares)[:, None]
    return start + share * (end - start) - 4 * sag * share * (1 - share) * UP


def add_catenary(
    solids: Solids, track: Track, design: Design, held: Sequence[Suspension], rng: np.random.Generator
) -> None:
    stitch_ends: list[np.ndarray] = []
    for before, after in pairwise(held):
        span = after.chainage - before.chainage
        contact = before.contact(track, design), after.contact(track, design)
        messenger = contact[0] + before.system_height * UP, contact[1] + after.system_height * UP
        room = (before.system_height + after.system_height) / 2 - _SHORTEST_DROPPER
        sag = min(design.sag_at_50_m * (span / 50) ** 2, room)
        solids.tube("contact wire", contact, design.contact_diameter)
        solids.tube("catenary wire", hanging(*messenger, sag), design.messenger_diameter)

        shares = np.linspace(design.first_dropper, span - design.first_dropper, design.droppers) / span
        feet, heads = hanging(*contact, 0, shares), hanging(*messenger, sag, shares)
        if design.stitch_length:
            heads[[0, -1]] -= design.stitch_depth * UP
            reach = design.stitch_length / 2 / span
            clamps = hanging(*messenger, sag, np.array([reach, 1 - reach]))
            if stitch_ends:
                solids.tube("elastic catenary wire", [*stitch_ends, heads[0], clamps[0]], design.stitch_diameter)
            stitch_ends = [clamps[1], heads[-1]]
        for foot, head in zip(feet, heads, strict=True):
            returns = rng.uniform(0.3, 1) * (rng.random() > _MISSED_DROPPERS)
            solids.tube("dropper", [foot, head], design.dropper_diameter, returns)
            solids.tube("dropper", [foot + 0.007 * UP, foot + 0.05 * UP], 0.018, returns)
        if rng.random() < 0.25:
            share = np.array([rng.uniform(0.2, 0.8)])
            foot, head = hanging(*contact, 0, share)[0], hanging(*messenger, sag, share)[0]
            bow = rng.uniform(0.15, 0.35) * (contact[1] - contact[0]) / span
            turn = np.linspace(0, 1, 7)[:, None]
            solids.tube("others", foot + turn * (head - foot) + np.sin(np.pi * turn) * bow, 0.012)
