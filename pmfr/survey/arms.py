"""The rigid parts of a support: cylinders for the cantilevers and registration arm, and a box for the steady arm."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from data_prep.cloud import UP
from pmfr.survey.fitting import best_line, from_line

STEADY_ARM_SECTION = np.array([0.02, 0.04])
"""Its width and depth. Another section moves the fitted box, but hardly tilts it."""
_FITTINGS = 0.06
_FEWEST = 8


@dataclass(frozen=True)
class Rod:
    """`ends` has the lower first. `size` is a diameter, or a width and depth."""

    ends: np.ndarray
    size: tuple[float, ...]
    slope_variance: float
    points: np.ndarray

    @property
    def slope(self) -> float:
        return _slope(self.ends[1] - self.ends[0])


def fit_cylinder(labelled: np.ndarray, pool: np.ndarray) -> Rod | None:
    return _fit_rod(labelled, pool, 0.06, lambda across, size: np.hypot(*across.T) - size[0] / 2, (0.06,), True)


def fit_steady_arm(labelled: np.ndarray, pool: np.ndarray) -> Rod | None:
    """A line through the points would tilt, because the scanner sees more of the arm's side at one end."""

    def from_surface(across: np.ndarray, size: np.ndarray) -> np.ndarray:
        # A scanner below never sees the top face, so the box is left open there.
        aside, below = np.abs(across[:, 0]) - size[0] / 2, -across[:, 1] - size[1] / 2
        return np.asarray(np.hypot(aside.clip(0), below.clip(0)) + np.maximum(aside, below).clip(max=0))

    return _fit_rod(labelled, pool, 0.04, from_surface, tuple(STEADY_ARM_SECTION), False)


def _fit_rod(
    labelled: np.ndarray,
    pool: np.ndarray,
    reach: float,
    from_surface: Callable[[np.ndarray, np.ndarray], np.ndarray],
    size: tuple[float, ...],
    size_is_free: bool,
) -> Rod | None:
    if len(labelled) < _FEWEST or not (line := best_line(labelled, reach, 0.25)):
        return None
    own = labelled[from_line(labelled, *line)[1] < 1.5 * reach]
    centre = own.mean(0)
    direction = np.linalg.svd(own - centre, full_matrices=False)[2][0]
    direction *= np.sign(direction[2]) or 1
    extent = np.quantile(from_line(own, centre, direction)[0], [0.01, 0.99])
    along, away = from_line(pool, centre, direction)
    points = pool[(away < reach) & (along > extent[0] + _FITTINGS) & (along < extent[1] - _FITTINGS)]
    if len(points) < _FEWEST or direction[2] > 0.95:
        return None
    level = np.cross(direction, UP) / np.hypot(*direction[:2])
    axes = np.array([level, np.cross(level, direction)])
    along, across = (points - centre) @ direction, (points - centre) @ axes.T

    def residuals(p: np.ndarray) -> np.ndarray:
        return from_surface(across - p[:2] - along[:, None] * p[2:4], p[4:] if size_is_free else np.array(size))

    start = np.r_[0, 0.01, 0, 0, size if size_is_free else ()]
    fit = least_squares(residuals, start, loss="soft_l1", f_scale=0.008, x_scale=0.01, max_nfev=30)
    variance = (
        2 * fit.cost / (len(points) - len(start)) * np.linalg.inv(fit.jac.T @ fit.jac + 1e-9 * np.eye(len(start)))
    )
    ends = centre + extent[:, None] * direction + (fit.x[:2] + extent[:, None] * fit.x[2:4]) @ axes
    fitted = tuple(fit.x[4:].clip(0.02, 0.12).tolist()) if size_is_free else size
    return Rod(ends, fitted, float(variance[3, 3]), points)


def slope_by_icp(arm: Rod) -> float:
    """The MFF-A paper's equation 10: register a level model of the arm to its points, and take the model's slope."""
    points, run = arm.points - arm.points.mean(0), (arm.ends[1] - arm.ends[0]) * [1, 1, 0]
    axes = np.array([run, np.cross(run, UP), UP]) / [[np.linalg.norm(run)], [np.linalg.norm(run)], [1]]
    half = np.r_[np.linalg.norm(arm.ends[1] - arm.ends[0]), STEADY_ARM_SECTION] / 2
    grid = np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in (200, 5, 9))), -1).reshape(-1, 3)
    model = (grid[(np.abs(grid[:, 1:]) == 1).any(1)] * half) @ axes
    tree, turn, shift = cKDTree(model), Rotation.identity(), np.zeros(3)
    for _ in range(40):
        matched = model[tree.query(turn.apply(points) + shift)[1]]
        shift = matched.mean(0)
        turn = Rotation.align_vectors(matched - shift, points)[0]
    return _slope(turn.inv().apply(axes[0]))


def _slope(direction: np.ndarray) -> float:
    return float(np.arctan2(abs(direction[2]), np.hypot(*direction[:2])))
