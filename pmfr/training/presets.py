"""Training recipes as plain data."""

from dataclasses import dataclass, fields, replace
from typing import Any

from data_prep.errors import PmfrError


@dataclass(frozen=True)
class Recipe:
    """A run lasts `steps`, validating `epochs` times; or, without `steps`, `epochs` passes over the blocks."""

    width: float
    points: int
    block_size: float | None
    batch_size: int
    steps: int | None
    epochs: int
    learning_rate: float
    schedule: str
    class_weights: bool
    augment: bool
    precision: str
    validation_points: int | None
    colour: bool = True

    def __post_init__(self) -> None:
        for name in ("width", "batch_size", "steps", "epochs", "learning_rate"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise PmfrError(f"expected a positive {name.replace('_', ' ')}, received {value}")

    @property
    def points_a_step(self) -> int:
        return self.batch_size * self.points


PAPER = Recipe(
    width=1.0,
    points=4096,
    block_size=1.0,
    batch_size=12,
    steps=None,
    epochs=100,
    learning_rate=1e-4,
    schedule="exponential",
    class_weights=False,
    augment=False,
    precision="float32",
    validation_points=None,
)
SHORT = Recipe(
    width=1.0,
    points=512,
    block_size=None,
    batch_size=8,
    steps=4000,
    epochs=10,
    learning_rate=2e-3,
    schedule="cosine",
    class_weights=True,
    augment=True,
    precision="auto",
    validation_points=500_000,
)
DEMO = replace(
    SHORT, width=0.25, points=256, batch_size=16, steps=5000, epochs=5, learning_rate=5e-3, validation_points=250_000
)
PRESETS = {"demo": DEMO, "short": SHORT, "paper": PAPER}
_SPANNET = replace(SHORT, points=8192, batch_size=4, steps=3000, learning_rate=1e-2, precision="float32")
_PRE_TRAINING = replace(
    PAPER, points=1024, block_size=None, batch_size=24, epochs=200, learning_rate=1e-3, schedule="stepped", augment=True
)
_SHORT_PRE_TRAINING = replace(_PRE_TRAINING, points=256, epochs=20, schedule="cosine", precision="auto")
_SHORT_FINE_TUNING = replace(_SHORT_PRE_TRAINING, epochs=15, learning_rate=5e-4)
OWN_PRESETS = {
    "pre-training": {
        "demo": replace(_SHORT_PRE_TRAINING, points=128, epochs=4),
        "short": _SHORT_PRE_TRAINING,
        "paper": _PRE_TRAINING,
    },
    "fine-tuning": {
        "demo": replace(_SHORT_FINE_TUNING, points=128, epochs=5),
        "short": _SHORT_FINE_TUNING,
        "paper": replace(_PRE_TRAINING, epochs=100, schedule="sgd"),
    },
    # It knows height only as a share of the scene's, which augmentation rescales.
    "pointnet2": {name: replace(recipe, augment=False) for name, recipe in PRESETS.items()},
    "spannet": {
        "demo": replace(_SPANNET, batch_size=2, steps=600, epochs=5, validation_points=250_000),
        "short": _SPANNET,
        "paper": replace(_SPANNET, batch_size=12, steps=30_000, epochs=30, validation_points=None),
    },
}
"""For the two stages of a classifier, and for networks that the common presets do not suit."""


def recipe_for(preset: str, model: str | None = None, **changes: Any) -> Recipe:
    """A model's or a stage's preset, with some fields changed. A change of None changes nothing."""
    if preset not in PRESETS:
        raise PmfrError(f"expected a preset among {', '.join(PRESETS)}, received {preset!r}")
    if unknown := changes.keys() - {field.name for field in fields(Recipe)}:
        raise PmfrError(f"a recipe has no {unknown.pop()!r}; it has {', '.join(f.name for f in fields(Recipe))}")
    recipe = OWN_PRESETS.get(model or "", PRESETS)[preset]
    return replace(recipe, **{name: value for name, value in changes.items() if value is not None})
