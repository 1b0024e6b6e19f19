"""The search for a learning rate. It is the same for every network, and never sees the test scenes."""

from collections.abc import Callable
from dataclasses import replace

from pmfr.training.presets import Recipe

FACTOR = 3
FARTHEST = 3
"""How many factors from the preset's rate the search may go."""
SHORTENED = 8
"""A trial is this many times shorter than the run."""


def search(recipe: Recipe, score: Callable[[list[Recipe]], list[float]]) -> dict[float, float]:
    """Scores by rate: the preset's and the next above, then further ones until the best has a worse on each side."""
    scores: dict[int, float] = {}
    wanted = [0, 1]
    while wanted:
        scores |= zip(wanted, score([_trial(recipe, power) for power in wanted]), strict=True)
        best = max(scores, key=scores.__getitem__)
        wanted = [power for power in (best - 1, best + 1) if power not in scores and abs(power) <= FARTHEST]
    return {_trial(recipe, power).learning_rate: scores[power] for power in sorted(scores)}


def _trial(recipe: Recipe, power: int) -> Recipe:
    steps = recipe.steps and max(1, recipe.steps // SHORTENED)
    epochs = 1 if steps else max(1, recipe.epochs // SHORTENED)
    return replace(
        recipe, steps=steps, epochs=epochs, learning_rate=float(f"{recipe.learning_rate * FACTOR**power:.2g}")
    )
