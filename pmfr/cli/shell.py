"""What the commands and the experiment scripts share: options, logging, and how errors end."""

import logging
import sys
from collections.abc import Callable, Iterable
from typing import Annotated

import typer

from data_prep.errors import PmfrError
from data_prep.progress import log

LabelField = Annotated[str | None, typer.Option(metavar="NAME", help="The field that holds the labels.")]
ColumnNames = Annotated[str | None, typer.Option(metavar="x,y,z,...", help="The columns of a text or .npy file.")]
Classes = Annotated[str | None, typer.Option(metavar="FILE", help="A TOML classes file, or `ocs` or `s3dis`.")]
Split = Annotated[str | None, typer.Option(help="A manifest of scenes and splits; for S3DIS also paper, area5, area6.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Precision = Annotated[str, typer.Option(help="auto, float32, bfloat16 or float16.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler that shares these folders.")]
BatchSize = Annotated[int | None, typer.Option(min=1, help="Blocks a batch.")]
PresetPrecision = Annotated[str | None, typer.Option(help="auto, float32, bfloat16 or float16.")]
Preset = Annotated[str, typer.Option(help="demo, short or paper.")]


class _StandardError(logging.Handler):
    """Looks `sys.stderr` up for every line, because a progress bar replaces it while it is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def run(program: Callable[[], object]) -> None:
    log.handlers, log.propagate = [_StandardError()], False
    log.setLevel(logging.INFO)
    try:
        program()
    except (PmfrError, OSError) as error:
        log.error("%s", error)
        sys.exit(1)


def for_each[T](items: Iterable[T], action: Callable[[T], object]) -> int:
    """Go on past a bad item, naming it, and return how many there were."""
    failures = 0
    for item in items:
        try:
            action(item)
        except PmfrError as error:
            log.error("%s", error)
            failures += 1
    return failures
