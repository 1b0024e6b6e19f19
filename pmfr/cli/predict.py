"""`pmfr predict`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from data_prep import formats
from data_prep.errors import PmfrError
from data_prep.files import check_output
from data_prep.progress import log
from data_prep.workers import outcomes
from pmfr.cli.shell import (
    BatchSize,
    ColumnNames,
    LabelField,
    Overwrite,
    Precision,
    Scheduler,
    for_each,
)
from pmfr.model_file import ModelFile

if TYPE_CHECKING:
    from data_prep.datasets.sources import Found


def predict(
    paths: Annotated[list[Path], typer.Argument(help="Scans, or folders of them.")],
    out: Annotated[Path, typer.Option(help="A file (.las, .laz, .ply, .npy, .txt, .csv), or a folder.")],
    model: Annotated[
        Path | None, typer.Option(help="A .keras file or a run folder; by default the packaged catenary model.")
    ] = None,
    field: Annotated[str, typer.Option(help="The name of the added field.")] = "prediction",
    label_field: LabelField = None,
    columns: ColumnNames = None,
    precision: Precision = "auto",
    batch_size: BatchSize = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Label every point, and write the scan again with the fields `prediction` and `prediction_confidence`."""
    from data_prep.datasets.sources import ReadOptions, find_files
    from pmfr.labelling import label_file

    found, options = find_files(paths), ReadOptions(label_field, columns)
    targets = _output_paths(found, out, single=len(paths) == 1 and not paths[0].is_dir())
    file = ModelFile(model)
    jobs: list[tuple[Path, Path]] = []

    def plan(source: Path) -> None:
        check_output(targets[source], overwrite, [source])
        jobs.append((source.absolute(), targets[source].absolute()) if scheduler else (source, targets[source]))

    failures = for_each(targets, plan)
    task = partial(
        label_file, model=file.path.resolve(), options=options, field=field, precision=precision, batch_size=batch_size
    )
    for (_, target), failure in outcomes(task, jobs, scheduler):
        if failure:
            log.error("%s", failure)
            failures += 1
        else:
            print(target, flush=True)
    raise typer.Exit(failures > 0)


def _output_paths(found: list["Found"], out: Path, single: bool) -> dict[Path, Path]:
    """In a folder, each scan keeps its name, and its format unless that cannot be written, when it becomes PLY."""
    if not out.is_dir() and (out.suffix.lower() in formats.SUFFIXES or (single and out.suffix)):
        if len(found) > 1:
            raise PmfrError(f"{out}: {len(found)} scans need a folder as --out")
        return {found[0].path: out}
    targets = {
        each.path: out.joinpath(*each.folders, each.path.stem + formats.writable_suffix(each.path)) for each in found
    }
    for target, count in Counter(targets.values()).items():
        if count > 1:
            raise PmfrError(f"{target}: {count} scans would be written there; predict them one by one")
    sources = {source.resolve() for source in targets}
    for target in targets.values():
        if target.resolve() in sources:
            raise PmfrError(f"{target}: the output would replace an input; choose another --out")
    return targets
