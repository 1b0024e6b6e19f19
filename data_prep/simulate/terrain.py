"""Ballast, sleepers, the ground beside the line and a tunnel's lining: surfaces that follow the axis."""

from dataclasses import dataclass

import numpy as np

from data_prep.cloud import UP
from data_prep.simulate.track import RAIL_CENTRES, Alignment

WIDEST = 25.0
_BALLAST, _SLEEPER = -0.22, -0.185


@dataclass(frozen=True)
class Fan:
    """Scan lines: their chainage, the mirror's place, the two axes of their plane, and each beam's angle in it."""

    chainage: np.ndarray
    origins: np.ndarray
    axes: np.ndarray
    angle: np.ndarray


@dataclass(frozen=True)
class Tunnel:
    start: float
    end: float
    radius: float
    centre_height: float = 2.5

    def holds(self, chainage: np.ndarray | float) -> np.ndarray:
        return np.asarray((chainage >= self.start) & (chainage <= self.end))


@dataclass(frozen=True)
class Terrain:
    """`offsets` are those of evenly spaced tracks, and `banks` the ground's slope to the left and to the right."""

    alignment: Alignment
    offsets: tuple[float, ...]
    banks: tuple[float, float]
    tunnel: Tunnel | None = None

    def returns(
        self, fan: Fan, ranges: np.ndarray, noise: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Given each beam's range to a rod: its range to whatever is first, and the terrain's lines and points."""
        axis, ahead, right = self.alignment.frame(fan.chainage)
        level = np.stack([ahead, right, np.cross(right, ahead)], -1)
        start = np.einsum("ni,nij->jn", fan.origins - axis, level).astype(np.float32)[..., None]
        first, second = np.einsum("nki,nij->kjn", fan.axes, level).astype(np.float32)[..., None]
        heading = np.cos(fan.angle) * first + np.sin(fan.angle) * second
        chainage, tilt = fan.chainage[:, None], (self.alignment.cant(fan.chainage) / RAIL_CENTRES)[:, None]

        reach = (_BALLAST - start[2]) / np.minimum(heading[2], -1e-3)
        for _ in range(2):
            bed, across = self._bed(start[1] + reach * heading[1], tilt.astype(np.float32))
            reach = (bed - start[2]) / np.minimum(heading[2], -1e-3)
        on_sleeper = (np.abs(across) < 1.3) & ((chainage + reach * heading[0]) % 0.6 < 0.26)
        rough = rng.standard_normal(reach.shape, np.float32) * 0.015
        reach += np.where(on_sleeper, _SLEEPER - _BALLAST, rough) / np.minimum(heading[2], -0.3)
        reach[(reach <= 0) | (reach > 2 * WIDEST) | (np.abs(start[1] + reach * heading[1]) > WIDEST)] = np.inf
        if self.tunnel:
            lining = _circle(start[1], start[2] - self.tunnel.centre_height, heading, self.tunnel.radius)
            reach = np.where(self.tunnel.holds(chainage + lining * heading[0]), np.minimum(lining, reach), reach)

        lines, beams = np.nonzero(reach < ranges)
        distance = reach[lines, beams] + noise * rng.standard_normal(len(lines), np.float32)
        along, offset, height = start[:, lines, 0] + distance * heading[:, lines, beams]
        axis, _, right = self.alignment.frame(fan.chainage[lines] + along)
        return np.minimum(reach, ranges), lines, axis + offset[:, None] * right + height[:, None] * UP

    def _bed(self, offset: np.ndarray, tilt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The height above the axis, and the offset from the nearest track's centre."""
        first, last = float(self.offsets[0]), float(self.offsets[-1])
        spacing = (last - first) / (len(self.offsets) - 1) if last > first else 1.0
        across = offset - first - spacing * np.rint((offset.clip(first, last) - first) / spacing)
        shoulder = 0.5 * (np.abs(across) - 1.7).clip(0, 1)
        bank = self.banks[0] * (-across - 4.5).clip(0, 8) + self.banks[1] * (across - 4.5).clip(0, 8)
        return _BALLAST + tilt * across.clip(-1.7, 1.7) - shoulder + bank, across


def _circle(offset: np.ndarray, height: np.ndarray, heading: np.ndarray, radius: float) -> np.ndarray:
    flat = heading[1] ** 2 + heading[2] ** 2
    closest = -(offset * heading[1] + height * heading[2]) / flat
    return np.asarray(closest + np.sqrt(closest**2 - (offset**2 + height**2 - radius**2) / flat))
