"""Everything that is measured on one stretch of one track, from labelled points."""

from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from data_prep.boxes import between, overhead
from data_prep.routes import Route
from data_prep.support_search import find_supports
from pmfr.survey.fitting import Frame
from pmfr.survey.gauge import Gauge
from pmfr.survey.rails import HEAD_WIDTH, NotMeasured, Rails, fit_rails
from pmfr.survey.supports import FARTHEST_STAGGER, Row, Structure, measure_support
from pmfr.survey.wires import ContactWire, contact_wires, droppers_on, messenger_over

MARGIN = 35.0
"""Points this far beyond a stretch are needed to measure it."""
PROFILE_STEP = 0.5
_RAIL_STEP = 5.0
_CLEAR_OF_ARMS = 1.2
_SKETCH_POINTS = 500


@dataclass
class Findings:
    """Each item has a `place`, a point in metres from which its chainage follows."""

    supports: list[Row] = field(default_factory=list)
    profile: list[Row] = field(default_factory=list)
    gaps: list[Row] = field(default_factory=list)
    parts: list[Row] = field(default_factory=list)

    def add_part(self, name: str, path: np.ndarray, size: tuple[float, ...] = ()) -> None:
        """A part with no `size` is drawn as a line."""
        self.parts.append({"place": path.mean(0), "name": name, "path": path, "size": size})


def measure_stretch(kept: np.ndarray, route: Route, start: float, end: float, gauge: Gauge) -> Findings:
    """`kept` is sorted along the route, reaches MARGIN beyond both ends, and has OCS codes as its labels."""
    found, above, bed = Findings(), kept[overhead(kept)], kept[~overhead(kept)]
    supports = find_supports(above)
    ends = [start - MARGIN, *supports, end + MARGIN]
    spans = [_span(above, route, *pair, (start, end), found) for pair in pairwise(ends)]

    @cache
    def rails_at(along: float) -> Rails | NotMeasured:
        try:
            return fit_rails(bed, route, along, gauge.gauge)
        except NotMeasured as reason:
            return reason

    for along, before, after in zip(supports, spans, spans[1:], strict=False):
        if start <= along < end:
            points = between(above, along - 2, along + 2)
            structure = Structure.of(points, Frame.facing(*route.at(along)))
            rows = measure_support(structure, before, after, rails_at(along), gauge)
            rods = [*structure.tubes, *(("steady arm", arm) for arm in structure.steady_arms)]
            for name, rod in rods:
                found.add_part(name, rod.ends, rod.size)
            near = np.r_[between(points, along - 1, along + 1), between(bed, along - 0.3, along + 0.3)]
            rows[0]["sketch"] = _sketch(
                near, structure.frame, [rod.ends for _, rod in rods], rows, rails_at(along), gauge
            )
            found.supports += rows

    rails: list[list[np.ndarray]] = [[]]
    for along in PROFILE_STEP * np.arange(np.ceil(max(start, 0) / PROFILE_STEP), min(end, route.length) / PROFILE_STEP):
        track, place = rails_at(_RAIL_STEP * round(along / _RAIL_STEP)), route.at(along)[0]
        rows, reason = _profile_rows(place, spans[np.searchsorted(supports, along)], track, gauge)
        found.profile += rows
        if not rows:
            has_points = len(between(kept, along - 1, along + 1))
            found.gaps.append({"place": place, "reason": reason if has_points else "no points"})
        if isinstance(track, NotMeasured):
            rails.append([])
        elif along % _RAIL_STEP == 0 or not rails[-1] or along + PROFILE_STEP >= min(end, route.length):
            rails[-1].append(_rail_tops(track, place, gauge))
    for run in (np.array(run) for run in rails if len(run) > 1):
        found.add_part("rail", run[:, 0])
        found.add_part("rail", run[:, 1])
    return found


def _span(
    above: np.ndarray, route: Route, start: float, end: float, owned: tuple[float, float], found: Findings
) -> list[ContactWire]:
    """A span's contact wires. What lies within `owned` of them, their messengers and droppers is added as parts."""
    span = between(above, start + _CLEAR_OF_ARMS, end - _CLEAR_OF_ARMS)
    span = span[np.abs(span["offset"]) < FARTHEST_STAGGER + 0.5]
    frame = Frame.facing(*route.at((start + end) / 2))
    wires = contact_wires(span, frame)
    low, high = (frame.local(route.at(each)[0])[0] for each in np.clip(owned, start, end))
    for wire in wires:
        first, last = max(low, wire.seen[0] - 2 * _CLEAR_OF_ARMS), min(high, wire.seen[-1] + 2 * _CLEAR_OF_ARMS)
        if first < last:
            found.add_part("contact wire", wire.at(np.unique(np.r_[first, wire.knots[1:-1], last].clip(first, last))))
            if (messenger := messenger_over(wire, span, np.linspace(first, last, 17))) is not None:
                found.add_part("catenary wire", messenger)
            for dropper in droppers_on(wire, span, messenger):
                if first <= frame.local(dropper[0])[0] < last:
                    found.add_part("dropper", dropper)
    return wires


def _profile_rows(
    place: np.ndarray, wires: list[ContactWire], rails: Rails | NotMeasured, gauge: Gauge
) -> tuple[list[Row], str]:
    if isinstance(rails, NotMeasured):
        return [], str(rails)
    track, rows, reason = rails.under(place), [], "no contact wire was found"
    for wire in wires:
        if wire.is_seen_near(x := wire.crossing(track.centre, track.axes[0]), 2.5):
            try:
                rows.append(gauge.read(wire.at(x), wire.variances(x), track))
            except NotMeasured as cause:
                reason = str(cause)
    rows = sorted(
        (row for row in rows if abs(row["stagger_mm"]) <= 1000 * FARTHEST_STAGGER), key=lambda row: row["height_mm"]
    )
    return [{"place": place, "wire": number} | row for number, row in enumerate(rows, 1)], reason


def _rail_tops(rails: Rails, place: np.ndarray, gauge: Gauge) -> np.ndarray:
    track = rails.under(place)
    right = np.cos(track.tilt) * track.axes[1] + np.sin(track.tilt) * track.axes[2]
    return np.asarray(track.centre + np.array([[-0.5], [0.5]]) * (gauge.gauge + HEAD_WIDTH) * right)


def _sketch(
    points: np.ndarray, frame: Frame, rods: list[np.ndarray], rows: list[Row], rails: Rails | NotMeasured, gauge: Gauge
) -> dict[str, Any]:
    """The support's cross-section, in centimetres to the right of the route and above the track bed."""
    bed = np.median(frame.local(points["xyz"])[:, 2] - points["height"]) if len(points) else 0

    def flat(xyz: np.ndarray) -> np.ndarray:
        return np.rint(100 * (frame.local(xyz.reshape(-1, 3))[:, 1:] - [0, bed])).astype(int)

    dots = {}
    for code in np.unique(points["label"]).tolist():
        own = np.unique(flat(points["xyz"][points["label"] == code]) // 2 * 2, axis=0)
        dots[code] = own[:: -(-len(own) // _SKETCH_POINTS)]
    tops = [] if isinstance(rails, NotMeasured) else [_rail_tops(rails, frame.origin, gauge)]
    wires = [row["place"] for row in rows if "height_mm" in row]
    return {"dots": dots, "lines": [flat(ends) for ends in [*rods, *tops]], "wires": flat(np.array(wires))}
