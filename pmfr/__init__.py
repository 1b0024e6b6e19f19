"""PMFR-Net and everything that runs a network. Keras is imported only when one is built or loaded."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_prep import PmfrError
from pmfr import runtime

if TYPE_CHECKING:
    from pmfr.classifier import Classifier
    from pmfr.inference import Segmenter
    from pmfr.models.network import Network

__all__ = ["PmfrError", "build_model", "load", "load_classifier", "train"]


def build_model(name: str, classes: int = 9, points: int = 4096, channels: int = 9, **options: Any) -> "Network":
    """An untrained Keras functional model from samples to logits. `options` are the model's own, such as `width`."""
    runtime.start()
    from pmfr.models.network import Network

    return Network(name, classes, points, channels, options)


def load(model: str | Path | None = None, precision: str = "auto") -> "Segmenter":
    """Load a `.keras` file, a run folder's `model.keras`, or by default the packaged catenary model."""
    from pmfr.inference import Segmenter

    return Segmenter.load(model, precision)


def load_classifier(model: str | Path, precision: str = "auto") -> "Classifier":
    """Load a `.keras` file or a run folder that `pmfr classify train` wrote."""
    from pmfr.classifier import Classifier

    return Classifier.load(model, precision)


def train(data: str | Path, out: str | Path, model: str | None = None, preset: str = "short", **options: Any) -> Path:
    """As `pmfr train`, and returns the model's file. `options` are `seed`, `init`, `overwrite` and recipe fields."""
    from data_prep.datasets import open_dataset
    from pmfr.model_file import model_name
    from pmfr.training.presets import recipe_for
    from pmfr.training.run import Job, train_model

    overwrite = options.pop("overwrite", False)
    own = {name: options.pop(name) for name in ("seed", "init") if name in options}
    recipe = recipe_for(preset, model_name(model, own.get("init")), **options)
    return train_model(Job(model, recipe, **own), open_dataset(data), Path(out), overwrite)
