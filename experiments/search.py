"""The search for a learning rate and augmentation. It is the same for every network, and never sees the test scenes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from pmfr.training.presets import Recipe

FACTOR = 3
FARTHEST = 2
"""How many factors from the preset's rate the search may go. A short trial bears higher rates than a whole run."""
SHORTENED = 8
"""A trial is this many times shorter than the run."""
MOST_PASSES = 30
"""Over the training points. A longer run learns them by heart without augmentation, which its trial cannot show."""


class Choice(NamedTuple):
    """The fields of a recipe that the search sets."""

    learning_rate: float
    augment: bool

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Choice":
        return cls(*(settings[name] for name in cls._fields))

    def __str__(self) -> str:
        return f"{self.learning_rate:g}" + " augmented" * self.augment


def augmentations(own: Recipe, common: Recipe, training_points: float) -> list[bool]:
    """What to try for a network whose `own` preset may differ from the `common` one."""
    passes = own.steps * own.points_a_step / max(training_points, 1) if own.steps else own.epochs
    return [True, False] if (own.augment or common.augment) and passes <= MOST_PASSES else [own.augment]


def search(recipe: Recipe, augments: list[bool], score: Callable[[list[Recipe]], list[float]]) -> dict[Choice, float]:
    """Each trial's score. Augmentation is settled first, at the preset's rate: it costs some networks far more than
    others. Then come the next rate above, and further ones until the best has a worse on each side.
    """
    scores: dict[Choice, float] = {}

    def best_after(choices: list[Choice]) -> Choice:
        scores.update(zip(choices, score([_trial(recipe, each) for each in choices]), strict=True))
        return max(scores, key=scores.__getitem__)

    rates = [float(f"{recipe.learning_rate * FACTOR**power:.2g}") for power in range(-FARTHEST, FARTHEST + 1)]
    augment = best_after([Choice(rates[FARTHEST], on) for on in augments]).augment
    ladder = [Choice(rate, augment) for rate in rates]
    wanted = [ladder[FARTHEST + 1]]
    while wanted:
        rung = ladder.index(best_after(wanted))
        wanted = [each for each in ladder[max(0, rung - 1) : rung + 2] if each not in scores]
    return scores


def _trial(recipe: Recipe, choice: Choice) -> Recipe:
    steps = recipe.steps and max(1, recipe.steps // SHORTENED)
    return replace(recipe, steps=steps, epochs=1 if steps else max(1, recipe.epochs // SHORTENED), **choice._asdict())
