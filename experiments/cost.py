"""A rough training time for a run, before anything is compiled."""

from collections.abc import Sequence
from statistics import median

from experiments.data import Data
from pmfr import hardware
from pmfr.training.presets import Recipe
from pmfr.training.run import Job

POINTS_A_SECOND = {"pointnet": 44_000, "pointnet2": 39_000, "dgcnn": 17_000, "mff-a": 32_000, "spannet": 134_000}
"""Training at full width in bfloat16 on two cores, from docs/performance.md. Other networks count as PMFR-Net."""
PMFR_POINTS_A_SECOND = 28_000
OBJECT_POINTS_A_SECOND = 40_000
FLOAT32_COST = 1.6
START_UP_SECONDS = 30
TIMING_NOISE = 0.1
BLOCK_POINTS_A_SCENE_POINT = 7
"""Four overlapping grids, and the repeats that fill sparse blocks."""


def estimated_seconds(job: Job, data: Data) -> float:
    recipe, pace = job.recipe, _pace(str(job.model))
    of_objects = not data.simulated and data.dataset.holds_objects
    if recipe.steps:
        points: float = recipe.steps * recipe.points_a_step
    elif of_objects:
        points = recipe.epochs * len(data.dataset.split("train")) * recipe.points
    else:
        points = recipe.epochs * data.training_points * (BLOCK_POINTS_A_SCENE_POINT if data.has_scenes else 1)
    if of_objects:  # Their groups grow with the root of their points.
        pace = OBJECT_POINTS_A_SECOND * (256 / recipe.points) ** 0.5
    as_timed = job.model == "spannet" or (recipe.precision in ("auto", "bfloat16") and hardware.cpu_has_bfloat16())
    return START_UP_SECONDS + points / pace * recipe.width * (1 if as_timed else FLOAT32_COST)


def steps_in(minutes: int, model: str, recipe: Recipe, timed: Sequence[float] = ()) -> int:
    """At the `timed` steps a second, or else the pace above. The recipe's own, if near, so that its run is shared."""
    pace = median(timed) if timed else _pace(model) / (recipe.points_a_step * recipe.width)
    steps = 60 * minutes * pace
    if recipe.steps and abs(recipe.steps / steps - 1) <= TIMING_NOISE:
        return recipe.steps
    return max(1, int(float(f"{steps:.2g}")))


def _pace(model: str) -> float:
    return POINTS_A_SECOND.get(model, PMFR_POINTS_A_SECOND)
