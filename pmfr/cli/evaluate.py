"""`pmfr evaluate`."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from data_prep.errors import PmfrError
from data_prep.progress import log
from pmfr.cli.shell import (
    AsJson,
    BatchSize,
    ColumnNames,
    LabelField,
    Precision,
    Split,
    for_each,
)
from pmfr.inference import Segmenter, check_fits
from pmfr.metrics import Scores, Tally
from pmfr.model_file import ModelFile

if TYPE_CHECKING:
    from data_prep.datasets.sources import Found


def evaluate(
    model: Annotated[Path, typer.Argument(help="A .keras file, a run folder, or `packaged`.")],
    paths: Annotated[list[Path], typer.Argument(help="Labelled scans, folders of them, or a set (its test split).")],
    as_json: AsJson = False,
    subset: Annotated[str, typer.Option(help="Which split of a set to score: train, val or test.")] = "test",
    split: Split = None,
    label_field: LabelField = None,
    columns: ColumnNames = None,
    precision: Precision = "auto",
    batch_size: BatchSize = None,
) -> None:
    """Score a model on every point of labelled scans."""
    from data_prep.datasets import is_dataset, open_dataset
    from data_prep.datasets.sources import ReadOptions, find_scenes
    from pmfr.scoring import tally_scene

    file, options = ModelFile(model), ReadOptions(label_field, columns)
    segmenter = cache(lambda: Segmenter.load(model, precision, batch_size))
    tally = Tally(file.classes)

    def score_scan(found: "Found") -> None:
        scan = found.open(options, file.classes)
        next(scan.chunks()).require_labels()
        check_fits(scan, file.metadata)
        segmenter().tally(scan, tally)

    sets = [path for path in paths if is_dataset(path)]
    failures = for_each(find_scenes([path for path in paths if path not in sets], options), score_scan)
    for dataset in (open_dataset(path, split=split) for path in sets):
        if not dataset.split(subset):
            raise PmfrError(f"{dataset.root}: has no {subset} scenes; choose another split with --subset")
        log.info("%s: scoring its %s split%s", dataset.root, subset, "" if dataset.has_scenes else ", on blocks")
        for scene in dataset.split(subset):
            tally_scene(segmenter(), dataset, scene, tally)
    scores = tally.scores()
    if scores.confusion.any():
        print(json.dumps(scores.to_dict()) if as_json else _score_table(scores))
    elif not failures:
        raise PmfrError(f"no point has one of the model's classes ({', '.join(file.classes.names)})")
    raise typer.Exit(failures > 0)


def _score_table(scores: Scores) -> str:
    def percent(share: float | None) -> str:
        return "n/a" if share is None else f"{100 * share:.2f}"

    facts, metrics = scores.to_dict(), ("iou", "precision", "recall", "f1")
    width = max(5, *map(len, scores.classes.names)) + 2
    lines = [f"{'code':>6}  {'class':{width}}{'IoU':>10}{'precision':>10}{'recall':>10}{'F1':>10}{'points':>13}"]
    for code, each in facts["classes"].items():
        cells = "".join(f"{percent(each[metric]):>10}" for metric in metrics)
        note = "" if each["in_means"] else "  (not in the means)"
        lines.append(f"{code:>6}  {each['name']:{width}}{cells}{each['points']:>13,}{note}")
    lines.append(f"OA {percent(facts['oa'])}   mIoU {percent(facts['miou'])}   F1 {percent(facts['f1'])}")
    return "\n".join(lines + [f"{scores.ignored:,} points have ignored codes"] * (scores.ignored > 0))
