"""One support: which wires it holds, where it holds each, and their geometry there."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from data_prep.classes import OCS, OTHERS
from data_prep.neighbours import clusters, nearest
from pmfr.survey.arms import Rod, fit_cylinder, fit_steady_arm, slope_by_icp
from pmfr.survey.fitting import Frame, from_line
from pmfr.survey.gauge import COVERAGE, Gauge
from pmfr.survey.rails import NotMeasured, Rails
from pmfr.survey.wires import ContactWire

Row = dict[str, Any]
TUBES = ("straight cantilever", "oblique cantilever", "registration arm")
FARTHEST_STAGGER = 1.5
_SAME_WIRE, _LEAST_KINK = 0.12, 0.004
_SLOPE_VARIANCE_PER_NOISE = 0.01
_VOTERS = 7
_SLOPE_FLOOR, _LEAST_SURE_SLOPE = np.radians(0.11), 2.0


@dataclass(frozen=True)
class Structure:
    """The parts that were recognised at a place where something reaches across the track. `frame` stands under it."""

    frame: Frame
    steady_arms: list[Rod]
    tubes: list[tuple[str, Rod]]

    @classmethod
    def of(cls, points: np.ndarray, frame: Frame) -> "Structure":
        """A label counts only where most of the point's neighbours share it."""
        labels = np.where(np.abs(points["offset"]) < 3, points["label"], OTHERS)
        on_rods = np.flatnonzero(np.isin(labels, [OCS.names.index(name) for name in ("steady arm", *TUBES)]))
        voters, _ = nearest(points["xyz"], points["xyz"][on_rods], _VOTERS)
        agreed = on_rods[(labels[voters] == labels[on_rods, None]).mean(1) > 0.5]

        def groups(name: str) -> list[np.ndarray]:
            own = points["xyz"][agreed[labels[agreed] == OCS.names.index(name)]]
            return [own[rows] for rows in clusters(frame.local(own)[:, 0], 0.25, fewest=8)]

        arms = [fit_steady_arm(own, points["xyz"]) for own in groups("steady arm")]
        tubes = [(name, fit_cylinder(own, own)) for name in TUBES for own in groups(name)]
        return cls(frame, [arm for arm in arms if arm], [(name, tube) for name, tube in tubes if tube])


def measure_support(
    structure: Structure, before: list[ContactWire], after: list[ContactWire], rails: Rails | NotMeasured, gauge: Gauge
) -> list[Row]:
    """A row for each wire, the lowest first. A support whose wire was not found has one row with the reason."""
    frame = structure.frame
    wires = sorted(_joined(before, after, frame), key=lambda sides: _meeting(sides, frame, 0)[0][2])
    held = zip(wires, _steady_arms_on(wires, structure), strict=True)
    rows = [row for sides, arm in held if (row := _measure_wire(structure, sides, arm, rails, gauge))]
    if not rows:
        cause = "no arm, cantilever or bend shows that it holds the wire" if wires else "no contact wire was found"
        rows = [{"status": "not measured", "reason": f"something crosses the track here, but {cause}"}]
    rows.sort(key=lambda row: row.get("height_mm", np.inf))
    return [{"place": frame.origin, "wire": number} | row for number, row in enumerate(rows, 1)]


def _joined(before: list[ContactWire], after: list[ContactWire], frame: Frame) -> list[list[ContactWire]]:
    """The pieces that reach the support, those of one wire together."""
    wires: list[list[ContactWire]] = []
    for piece in [*before, *after]:
        x = piece.crossing(frame.origin, frame.axes[0])
        if not piece.is_seen_near(x, 4.0) or abs(frame.local(piece.at(x))[1]) > FARTHEST_STAGGER:
            continue
        same = (each for each in wires if np.linalg.norm(_meeting(each, frame, 0)[0] - piece.at(x)) < _SAME_WIRE)
        if wire := next(same, None):
            wire.append(piece)
        else:
            wires.append([piece])
    return wires


def _meeting(sides: list[ContactWire], frame: Frame, x: float) -> tuple[np.ndarray, np.ndarray]:
    """The wire at the frame's x, and its variances across and up. Each side is extended to there, so the peak stays."""
    places = [side.crossing(frame.world(np.array([x, 0, 0])), frame.axes[0]) for side in sides]
    points = frame.local(np.array([side.at(own) for side, own in zip(sides, places, strict=True)]))[:, 1:]
    weights = 1 / np.array([side.variances(own) for side, own in zip(sides, places, strict=True)])
    mean = (weights * points).sum(0) / weights.sum(0)
    disagreement = (weights * (points - mean) ** 2).sum(0)
    return frame.world(np.r_[x, mean]), np.maximum(1, disagreement / 4) / weights.sum(0)


def _measure_wire(
    structure: Structure, sides: list[ContactWire], arm: Rod | None, rails: Rails | NotMeasured, gauge: Gauge
) -> Row:
    frame, reasons = structure.frame, []
    x, place_variance = 0.0, 0.5**2
    gaps = [
        frame.local(_meeting(sides[:1], frame, at)[0])[1] - frame.local(_meeting(sides[-1:], frame, at)[0])[1]
        for at in (0, 1)
    ]
    kink = gaps[1] - gaps[0]
    if arm:
        x, place_variance = float(frame.local(arm.ends[0])[0]), 0.02**2
    elif abs(kink) > _LEAST_KINK and abs(gaps[0] / kink) < 1.5:
        x, place_variance = -gaps[0] / kink, 4 * _meeting(sides, frame, 0)[1][0] / kink**2
    elif len(sides) < 2 or not structure.tubes:
        return {}
    point, variances = _meeting(sides, frame, x)
    row: Row = {"place": point}
    try:
        if isinstance(rails, NotMeasured):
            raise rails
        row |= gauge.read(point, variances + np.array([place_variance * kink**2 / 4, 0]), rails.under(point))
    except NotMeasured as reason:
        reasons.append(str(reason))
    floor = _SLOPE_FLOOR**2 + _SLOPE_VARIANCE_PER_NOISE * sides[0].extra_noise
    if not arm:
        reasons.append("no steady arm was recognised")
    elif (uncertainty := np.degrees(COVERAGE * np.sqrt(arm.slope_variance + floor))) > _LEAST_SURE_SLOPE:
        reasons.append("the steady arm's points are too few or too noisy")
    else:
        row["steady_arm_slope_deg"], row["steady_arm_slope_u95_deg"] = np.degrees(arm.slope), uncertainty
        row["paper_slope_icp_deg"] = np.degrees(slope_by_icp(arm))
    return row | {"status": ("measured", "partly measured", "not measured")[len(reasons)], "reason": "; ".join(reasons)}


def _steady_arms_on(wires: list[list[ContactWire]], structure: Structure) -> list[Rod | None]:
    """For each wire, the arm whose line runs into it. In an overlap a line can run into both, and the nearer has it."""
    pairs, arms = [], structure.steady_arms
    for (number, arm), (wire, sides) in product(enumerate(arms), enumerate(wires)):
        point = _meeting(sides, structure.frame, float(structure.frame.local(arm.ends[0])[0]))[0]
        direction = (arm.ends[1] - arm.ends[0]) / np.linalg.norm(arm.ends[1] - arm.ends[0])
        (along,), (away,) = from_line(point[None], arm.ends[0], direction)
        if away < 0.1 and -0.5 < along < 0.12:
            pairs.append((np.hypot(along, away), wire, number))
    held: dict[int, int] = {}
    for _, wire, number in sorted(pairs):
        if number not in held.values():
            held.setdefault(wire, number)
    return [arms[held[wire]] if wire in held else None for wire in range(len(wires))]
