"""The wires of one span: contact wires as piecewise lines, messengers as parabolas, droppers as lines."""

from dataclasses import dataclass

import numpy as np

from data_prep.classes import OCS
from data_prep.cloud import UP
from data_prep.neighbours import clusters
from pmfr.survey.fitting import Fit, Frame, best_line, from_line, powers, robust_fit

CONTACT, MESSENGER, DROPPER = (OCS.names.index(name) for name in ("contact wire", "catenary wire", "dropper"))
MOST_WIRES = 4
_SHORTEST, _LONGEST_PIECE, _FEWEST = 4.0, 9.0, 15
_USUAL_SCATTER, _BIAS_PER_NOISE = 0.006, 0.2


@dataclass(frozen=True)
class ContactWire:
    """The middle of its returns: in `frame`, y and z are straight between `knots`. `seen` is the x of each return."""

    frame: Frame
    knots: np.ndarray
    y: Fit
    z: Fit
    seen: np.ndarray

    def local(self, x: np.ndarray | float) -> np.ndarray:
        basis = _hats(x, self.knots)
        return np.stack([x, basis @ self.y.coefficients, basis @ self.z.coefficients], -1)

    def crossing(self, point: np.ndarray, normal: np.ndarray) -> float:
        """The x at which it meets a plane that is nearly square to it."""
        x = float(self.frame.local(point)[0])
        for _ in range(2):
            x -= float((self.at(x) - point) @ normal / (self.frame.axes[0] @ normal))
        return x

    def at(self, x: np.ndarray | float) -> np.ndarray:
        return self.frame.world(self.local(x))

    def variances(self, x: float) -> np.ndarray:
        own = np.array([fit.variance(_hats(x, self.knots)) for fit in (self.y, self.z)])
        return np.asarray(own + (_BIAS_PER_NOISE * self.extra_noise) ** 2)

    @property
    def extra_noise(self) -> float:
        """Scatter beyond the usual scanner's. It biases the fits of wires, rails and arms, however many points."""
        return max(0.0, self.z.scatter - _USUAL_SCATTER)

    def is_seen_near(self, x: float, reach: float) -> bool:
        return bool(np.diff(np.searchsorted(self.seen, [x - reach, x + reach]))[0] >= 2)


def contact_wires(span: np.ndarray, frame: Frame) -> list[ContactWire]:
    """Labels only suggest where a wire is. It is then fitted to all the points along it, whatever their label."""
    seeds, wires = frame.local(span["xyz"][span["label"] == CONTACT]), list[ContactWire]()
    usable = span[span["label"] != DROPPER]
    pool = frame.local(usable["xyz"])
    for _ in range(MOST_WIRES):
        if len(seeds) < _FEWEST or not (line := best_line(seeds, 0.04, _SHORTEST / 2)):
            break
        on_line = from_line(seeds, *line)[1] < 0.05
        if wire := _follow(seeds[on_line], pool[from_line(pool, *line)[1] < 0.25], frame):
            wires.append(wire)
            on_line |= np.linalg.norm(seeds - wire.local(seeds[:, 0]), axis=1) < 0.1
        seeds = seeds[~on_line]
    return [wire for wire in wires if not any(_hangs_over(wire, other) for other in wires)]


def _follow(points: np.ndarray, pool: np.ndarray, frame: Frame) -> ContactWire | None:
    wire, tolerance = None, 0.0
    for _ in range(3):
        if wire:
            points = pool[np.linalg.norm(pool - wire.local(pool[:, 0]), axis=1) < tolerance]
        x = np.sort(points[:, 0])
        if len(x) < _FEWEST or x[-1] - x[0] < _SHORTEST or np.median(np.diff(x)) > 0.5:
            return None
        # Knots follow the points, so that a gap or a sparse scan gets longer pieces and never an empty one.
        pieces = int(np.clip(len(x) // 60, 1, np.ceil((x[-1] - x[0]) / _LONGEST_PIECE)))
        knots = np.unique(np.quantile(x, np.linspace(0, 1, pieces + 1)))
        basis = _hats(points[:, 0], knots)
        y, z = (robust_fit(basis, each, each - basis @ np.linalg.lstsq(basis, each)[0]) for each in points[:, 1:].T)
        wire, tolerance = ContactWire(frame, knots, y, z, x), 0.008 + 3.5 * max(y.scatter, z.scatter)
    return wire if tolerance < 0.15 else None


def _hats(x: np.ndarray | float, knots: np.ndarray) -> np.ndarray:
    """The weight of each knot at x. The first and last piece go on beyond their knots."""
    piece = np.clip(np.searchsorted(knots, x) - 1, 0, len(knots) - 2)
    share = np.asarray((x - knots[piece]) / (knots[piece + 1] - knots[piece]))[..., None]
    return np.asarray(np.eye(len(knots))[piece] * (1 - share) + np.eye(len(knots))[piece + 1] * share)


def _hangs_over(wire: ContactWire, other: ContactWire) -> bool:
    """A messenger or stitch wire that was taken for a contact wire is straight above the real one, or far above."""
    shared = wire.seen[(wire.seen > other.seen[0]) & (wire.seen < other.seen[-1])]
    if 2 * len(shared) < len(wire.seen):
        return False
    _, aside, above = (wire.local(shared) - other.local(shared)).T
    return bool(np.median(above) > 0.75 or (np.median(np.abs(aside)) < 0.1 and np.median(above) > 0.2))


def messenger_over(wire: ContactWire, span: np.ndarray, x: np.ndarray) -> np.ndarray | None:
    """Its points at each x: straight in plan, and a parabola in section."""
    points = wire.frame.local(span["xyz"][span["label"] == MESSENGER])
    aside = np.abs(points - wire.local(points[:, 0]))[:, 1]
    points = points[aside < (0.09 if np.count_nonzero(aside < 0.09) >= _FEWEST else 0.5)]
    if len(points) < _FEWEST or np.ptp(points[:, 0]) < np.ptp(x) / 2:
        return None
    y, z = (robust_fit(powers(points[:, 0], n), points[:, n], rounds=8).coefficients for n in (1, 2))
    return wire.frame.world(np.c_[x, powers(x, 1) @ y, powers(x, 2) @ z])


def droppers_on(wire: ContactWire, span: np.ndarray, messenger: np.ndarray | None) -> list[np.ndarray]:
    """Each one's foot on the wire, and its head at the messenger's height or else at its own highest point."""
    points = span["xyz"][span["label"] == DROPPER]
    offsets = (local := wire.frame.local(points)) - wire.local(local[:, 0])
    own, droppers = (np.abs(offsets[:, 1]) < 0.09) & (offsets[:, 2] > 0), []
    for rows in clusters(local[own, 0], 0.3, fewest=4):
        x, rises = float(np.median(local[own, 0][rows])), offsets[own, 2][rows]
        foot, direction = wire.at(x), UP
        if (line := best_line(points[own][rows], 0.02, 0.3)) and abs(line[1][2]) > 0.95:
            direction = line[1] / line[1][2]
        top = rises.max() if messenger is None else np.interp(x, *wire.frame.local(messenger).T[::2]) - wire.local(x)[2]
        droppers.append(np.array([foot, foot + top * direction]))
    return droppers
