"""`pmfr train`."""

from pathlib import Path
from typing import Annotated

import typer

from data_prep.classes import read_classes
from pmfr.cli.shell import (
    BatchSize,
    Classes,
    Overwrite,
    Preset,
    PresetPrecision,
    Split,
)
from pmfr.model_file import model_name
from pmfr.training.presets import recipe_for


def train(
    data: Annotated[Path, typer.Argument(help="A prepared set, or HDF5 blocks in PointNet's layout.")],
    out: Annotated[Path, typer.Option(help="The run folder. The same command again resumes.")],
    model: Annotated[str | None, typer.Option(help="A registered model; by default pmfr.")] = None,
    preset: Preset = "short",
    steps: Annotated[int | None, typer.Option(help="Instead of the preset's length.")] = None,
    batch_size: BatchSize = None,
    init: Annotated[Path | None, typer.Option(metavar="MODEL", help="Fine-tune this model, or `packaged`.")] = None,
    seed: int = 1,
    learning_rate: float | None = None,
    block_size: Annotated[float | None, typer.Option(metavar="M", help="Cut blocks of this size.")] = None,
    points: Annotated[int | None, typer.Option(metavar="N", help="Cut blocks of this many points.")] = None,
    class_weights: Annotated[bool | None, typer.Option(help="Weigh rare classes up; off in `paper`.")] = None,
    augment: Annotated[bool | None, typer.Option(help="Vary the blocks; off in `paper` and pointnet2.")] = None,
    colour: Annotated[bool, typer.Option(help="Use colour where the set has it.")] = True,
    precision: PresetPrecision = None,
    classes: Classes = None,
    split: Split = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model, keeping the best epoch on the validation scenes."""
    from data_prep.datasets import open_dataset
    from pmfr.training.run import Job, train_model

    recipe = recipe_for(
        preset,
        model_name(model, init),
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        class_weights=class_weights,
        augment=augment,
        colour=colour,
        precision=precision,
    )
    sampling = {key: value for key, value in [("block_size", block_size), ("points", points)] if value is not None}
    dataset = open_dataset(data, read_classes(classes) if classes else None, split)
    print(train_model(Job(model, recipe, seed, init, sampling=sampling), dataset, out, overwrite))
