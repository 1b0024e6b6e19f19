"""The command line that every script shares."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from data_prep.datasets.sources import ReadOptions
from data_prep.errors import PmfrError
from data_prep.progress import duration
from experiments.data import Data
from experiments.runner import Listed
from experiments.study import PROTOCOLS, Study
from pmfr.cli import shell
from pmfr.training.presets import recipe_for


def open_study(
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Scans, a prepared set or HDF5 blocks.")] = None,
    preset: shell.Preset = "short",
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Run seeds 1 to N.")] = 1,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/<preset>.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs and their estimated time.")] = False,
    protocol: Annotated[str, typer.Option(help="standard, or as-published, which can leak labels.")] = "standard",
    steps: Annotated[int | None, typer.Option(help="Instead of the preset's length.")] = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    augment: bool | None = None,
    search: Annotated[bool, typer.Option("--search", help="Tune each network on validation data.")] = False,
    precision: shell.PresetPrecision = None,
    classes: shell.Classes = None,
    split: shell.Split = None,
    label_field: shell.LabelField = None,
    columns: shell.ColumnNames = None,
    work: Annotated[Path | None, typer.Option(metavar="DIR", help="Blocks and models; by default OUT/work.")] = None,
    scheduler: shell.Scheduler = None,
) -> Study:
    if protocol not in PROTOCOLS:
        raise PmfrError(f"expected a protocol among {', '.join(PROTOCOLS)}, received {protocol!r}")
    changes: dict[str, Any] = {
        "steps": steps,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "augment": augment,
        "precision": precision,
    }
    recipe_for(preset, **changes)  # Refuse a bad preset or option before any data is read.
    out = out or Path("runs", preset)
    source = Data(
        data and data.absolute(),
        preset,
        (work or out / "work").absolute(),
        classes,
        split,
        ReadOptions(label_field, columns),
    )
    return Study(source, changes, seeds, out, protocol, dry_run, scheduler, search)


def script(main: Callable[..., None]) -> None:
    """Run a script's `main(study, ...)` as a command. Its further parameters become options too."""

    def one_script(study: Study, **own: Any) -> None:
        run_script(main, study, study.data, **own)

    command(one_script, main)


def run_script(main: Callable[..., None], study: Study, data: Data, **own: Any) -> None:
    try:
        main(study.for_script(Path(inspect.getfile(main)).stem, data), **own)
    except Listed:
        return


def command(action: Callable[..., None], described_by: Callable[..., None]) -> None:
    shared = inspect.signature(open_study).parameters
    own = list(inspect.signature(described_by).parameters.values())[1:]

    def merged(**options: Any) -> None:
        study = open_study(**{name: options.pop(name) for name in shared})
        action(study, **options)
        if study.dry_run:
            print(f"{len(study.pending)} runs to train: about {duration(sum(study.pending.values()))} on two CPU cores")

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in [*own, *shared.values()]]
    merged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    merged.__annotations__ = {each.name: each.annotation for each in parameters}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(help=inspect.getdoc(inspect.getmodule(described_by)))(merged)
    shell.run(app)
