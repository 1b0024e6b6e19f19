"""The alignment of a line, and the frames of its tracks."""

from dataclasses import dataclass

import numpy as np

RAIL_CENTRES = 1.505


class Alignment:
    """The line's axis at rail-top level, from its curvature (positive to the left), cant and gradient at `knots`."""

    def __init__(
        self, knots: np.ndarray, curvature: np.ndarray, cant: np.ndarray, gradient: np.ndarray, heading: float
    ) -> None:
        step = 0.1
        self._chainage = np.arange(knots[0], knots[-1] + step, step)
        self._cant = np.interp(self._chainage, knots, cant)
        self._heading = heading + _integral(np.interp(self._chainage, knots, curvature), step)
        x, y = _integral(np.cos(self._heading), step), _integral(np.sin(self._heading), step)
        self._gradient = np.interp(self._chainage, knots, gradient)
        self._axis = np.stack([x, y, _integral(self._gradient, step)])

    def cant(self, chainage: np.ndarray | float) -> np.ndarray:
        """How far the right rail is above the left, in metres."""
        return np.interp(chainage, self._chainage, self._cant)

    def frame(self, chainage: np.ndarray | float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The point on the axis, the direction of travel, and the level direction to the right."""
        heading, gradient, *point = (
            np.interp(chainage, self._chainage, each) for each in (self._heading, self._gradient, *self._axis)
        )
        cos, sin = np.cos(heading), np.sin(heading)
        ahead = np.stack([cos, sin, gradient], -1) / np.sqrt(1 + gradient**2)[..., None]
        return np.stack(point, -1), ahead, np.stack([sin, -cos, np.zeros_like(heading)], -1)

    def locate(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chainage of points near the line, and their height above its axis."""
        chainage = np.full(len(xyz), self._chainage.mean())
        for _ in range(3):
            point, ahead, _ = self.frame(chainage)
            chainage = chainage + np.einsum("ij,ij->i", xyz - point, ahead)
        return chainage, xyz[:, 2] - self.frame(chainage)[0][:, 2]


@dataclass(frozen=True)
class Track:
    """A track whose centre is `offset` metres to the right of the axis. `side` is +1 if its masts are to its right."""

    alignment: Alignment
    offset: float
    side: int

    def frame(self, chainage: np.ndarray | float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Midway between the rail tops: the point, ahead, right in the plane of the rails, and that plane's normal."""
        point, ahead, level = self.alignment.frame(chainage)
        tilt = np.arcsin(self.alignment.cant(chainage) / RAIL_CENTRES)[..., None]
        right = np.cos(tilt) * level + np.sin(tilt) * np.cross(level, ahead)
        return point + self.offset * level, ahead, right, np.cross(right, ahead)

    def point(self, chainage: float, stagger: float, height: float) -> np.ndarray:
        centre, _, right, normal = self.frame(chainage)
        return centre + stagger * right + height * normal


def draw_alignment(rng: np.random.Generator, reach: float) -> tuple[Alignment, int]:
    """Straight, curved or in a transition from -reach to reach; and the side of the outer rail, 0 if straight."""
    kind = rng.choice(["straight", "curve", "transition"], p=[0.45, 0.35, 0.2])
    outer = 0 if kind == "straight" else int(rng.choice([-1, 1]))
    share = np.ones(2) if kind == "curve" else rng.permutation([rng.uniform(0, 0.4), rng.uniform(0.6, 1)])
    radius = np.exp(rng.uniform(np.log(1500), np.log(9000)))
    cant = min(0.175, rng.uniform(350, 700) / radius)
    gradient = np.full(2, rng.triangular(-0.03, 0, 0.03))
    knots = np.array([-reach, reach])
    return Alignment(knots, outer * share / radius, outer * share * cant, gradient, rng.uniform(0, 2 * np.pi)), outer


def draw_route(rng: np.random.Generator, length: float, cant: float | None = None) -> Alignment:
    """Straights and curves with transitions, on changing gradients. A given `cant` holds from end to end instead."""
    knots, cants, curvatures = [-200.0], list[float](), list[float]()
    curved, outer = bool(rng.integers(2)), rng.choice([-1, 1])
    while knots[-1] < length + 200:
        own = curved * rng.uniform(0.06, 0.175) if cant is None else cant
        outer = rng.choice([-1, 1]) if cant is None else outer
        cants += [outer * own] * 2
        curvatures += [outer * own / rng.uniform(200, 700)] * 2
        knots += (knots[-1] + np.cumsum([rng.uniform(150, 400), rng.uniform(120, 250)])).tolist()
        curved = not curved
    gradients = np.repeat(rng.uniform(-0.03, 0.03, len(cants) // 2), 2)
    knots[-2] = max(knots[-2], length + 200)
    return Alignment(np.array(knots[:-1]), np.array(curvatures), np.array(cants), gradients, rng.uniform(0, 2 * np.pi))


def _integral(values: np.ndarray, step: float) -> np.ndarray:
    return np.r_[0, np.cumsum((values[1:] + values[:-1]) * step / 2)]
