"""Fits that wrong labels and stray returns do not move."""

from dataclasses import dataclass

import numpy as np

from data_prep.cloud import UP

_TUKEY = 4.0
_LEAST_SCATTER = 0.001


@dataclass(frozen=True)
class Frame:
    """Local coordinates: x level and ahead, y level and to the right, z up."""

    origin: np.ndarray
    axes: np.ndarray

    @classmethod
    def facing(cls, origin: np.ndarray, ahead: np.ndarray) -> "Frame":
        east, north = ahead[:2] / np.hypot(*ahead[:2])
        return cls(origin, np.array([[east, north, 0], [north, -east, 0], UP]))

    def local(self, xyz: np.ndarray) -> np.ndarray:
        return np.asarray((xyz - self.origin) @ self.axes.T)

    def world(self, local: np.ndarray) -> np.ndarray:
        return np.asarray(local @ self.axes + self.origin)


@dataclass(frozen=True)
class Fit:
    coefficients: np.ndarray
    covariance: np.ndarray
    scatter: float

    def variance(self, basis: np.ndarray) -> float:
        return float(basis @ self.covariance @ basis)


def robust_fit(basis: np.ndarray, values: np.ndarray, start: np.ndarray | None = None, rounds: int = 4) -> Fit:
    """Least squares with Tukey's weights, from the residuals `start` if a first guess is known."""
    residuals = values - np.median(values) if start is None else start
    ridge = 1e-9 * np.eye(basis.shape[1])
    for _ in range(rounds):
        scatter = max(1.4826 * float(np.median(np.abs(residuals))), _LEAST_SCATTER)
        weighted = basis.T * (1 - (residuals / (_TUKEY * scatter)) ** 2).clip(0) ** 2
        inverse = np.linalg.inv(weighted @ basis + ridge)
        coefficients = inverse @ (weighted @ values)
        residuals = values - basis @ coefficients
    return Fit(coefficients, scatter**2 * inverse, scatter)


def powers(x: np.ndarray | float, degree: int) -> np.ndarray:
    return np.stack([np.ones_like(x), x, *([np.square(x)] if degree == 2 else [])], -1)


def best_line(xyz: np.ndarray, tolerance: float, shortest: float) -> tuple[np.ndarray, np.ndarray] | None:
    """RANSAC: a point on the line that most points lie near, and its direction."""
    rng = np.random.default_rng(0)
    first, second = xyz[rng.integers(len(xyz), size=(2, 128))]
    lengths = np.linalg.norm(second - first, axis=1)
    if not (usable := lengths >= shortest).any():
        return None
    first, directions = first[usable], ((second - first)[usable] / lengths[usable, None])
    offsets = xyz[:: -(-len(xyz) // 500)] - first[:, None]
    squares = (offsets**2).sum(2) - np.einsum("hpi,hi->hp", offsets, directions) ** 2
    best = np.minimum(squares, tolerance**2).sum(1).argmin()
    return first[best], directions[best]


def from_line(xyz: np.ndarray, point: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point is along a line, and away from it."""
    along = (xyz - point) @ direction
    return along, np.linalg.norm(xyz - point - along[:, None] * direction, axis=1)
