"""`pmfr classify`: one class for each whole object."""

import json
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from data_prep.errors import PmfrError
from data_prep.files import check_output, write_csv, write_rows
from data_prep.progress import log
from pmfr.cli.shell import AsJson, ColumnNames, Overwrite, Precision, Preset, PresetPrecision, for_each
from pmfr.metrics import Scores
from pmfr.model_file import ModelFile
from pmfr.training.presets import recipe_for

app = typer.Typer(help="Sort cut-out objects, such as towers and lines, into classes.", no_args_is_help=True)
Objects = Annotated[Path, typer.Argument(help="A folder with one subfolder for each class, or ModelNet.")]
Model = Annotated[Path, typer.Argument(help="A .keras file or a run folder.")]
Up = Annotated[str, typer.Option(help="The files' up axis, z or y. ModelNet's layouts are known to have y.")]


@app.command()
def train(
    data: Objects,
    out: Annotated[Path, typer.Option(help="The run folder. The same command again resumes.")],
    init: Annotated[Path | None, typer.Option(metavar="MODEL", help="Fine-tune this model, with a new head.")] = None,
    model: Annotated[
        str | None, typer.Option(help="pointnet2-gn (the default), pointnet2-bn, pointnet2-ssg or pointnet-classifier.")
    ] = None,
    preset: Preset = "short",
    epochs: Annotated[int | None, typer.Option(help="Instead of the preset's length.")] = None,
    steps: Annotated[int | None, typer.Option(help="Instead of a length in epochs.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Objects a batch.")] = None,
    learning_rate: float | None = None,
    seed: int = 1,
    up: Up = "z",
    columns: ColumnNames = None,
    precision: PresetPrecision = None,
    overwrite: Overwrite = False,
) -> None:
    """Pre-train a classifier or, with --init, fine-tune one."""
    from data_prep.datasets.objects import ObjectSet
    from pmfr.training.run import Job, train_model

    changes = {"epochs": epochs, "steps": steps, "batch_size": batch_size, "learning_rate": learning_rate}
    recipe = recipe_for(preset, "fine-tuning" if init else "pre-training", **changes, precision=precision)
    job = Job(model or (None if init else "pointnet2-gn"), recipe, seed, init)
    print(train_model(job, ObjectSet(data, up, columns), out, overwrite))


@app.command()
def evaluate(
    model: Model,
    data: Objects,
    subset: Annotated[str, typer.Option(help="Which objects to score: train, val, test or all.")] = "test",
    as_json: AsJson = False,
    up: Up = "z",
    columns: ColumnNames = None,
    precision: Precision = "auto",
) -> None:
    """Score a classifier, and print its confusion matrix."""
    from data_prep.datasets.objects import ObjectSet
    from pmfr.classifier import Classifier

    seen = set(ModelFile(model, labels_objects=True).metadata["seen"])
    objects = ObjectSet(data, up, columns)
    scenes = objects.scenes if subset == "all" else objects.split(subset)
    if subset == "test" and (known := {scene for scene in scenes if objects.marks(scene) & seen}):
        log.warning("%d test objects are left out: the model was trained on their shapes or names", len(known))
        scenes = [scene for scene in scenes if scene not in known]
    if not scenes:
        raise PmfrError(f"{data}: has no {subset} objects; --subset all scores every one")
    if len(scenes) < len(objects.scenes):
        log.info("scoring the %d %s objects; --subset all scores every one", len(scenes), subset)
    scores = Classifier.load(model, precision).evaluate(objects, scenes)
    facts = {"accuracy": scores.oa, "class_accuracy": scores.class_accuracy, "classes": scores.classes.names}
    print(json.dumps(facts | {"confusion": scores.confusion.tolist()}) if as_json else _confusion_table(scores))


def _confusion_table(scores: Scores) -> str:
    names = scores.classes.names
    rows = [["true \\ predicted", *names]]
    rows += [[name, *map(str, row)] for name, row in zip(names, scores.confusion, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    return "\n".join([*lines, f"accuracy {100 * scores.oa:.2f}   mean over classes {100 * scores.class_accuracy:.2f}"])


@app.command()
def predict(
    model: Model,
    paths: Annotated[list[Path], typer.Argument(help="Files of one object each, or folders of them.")],
    out: Annotated[Path | None, typer.Option(help="A CSV file, instead of standard output.")] = None,
    up: Up = "z",
    columns: ColumnNames = None,
    precision: Precision = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Print each file's class and the probability that the network gives it, as CSV."""
    from data_prep.datasets.sources import find_files
    from data_prep.objects import read_object
    from pmfr.classifier import Classifier

    names, files = ModelFile(model, labels_objects=True).classes.names, [found.path for found in find_files(paths)]
    if out:
        check_output(out, overwrite, files)
    objects: dict[Path, np.ndarray] = {}
    failures = for_each(files, lambda file: objects.update({file: read_object(file, up, columns)[0]}))
    if objects:
        probabilities = Classifier.load(model, precision).probabilities(objects.values())
        rows = [
            [str(file), names[each.argmax()], round(each.max(), 4)]
            for file, each in zip(objects, probabilities, strict=True)
        ]
        table = [["file", "class", "confidence"], *rows]
        write_csv(out, table) if out else write_rows(sys.stdout, table)
    raise typer.Exit(failures > 0)
