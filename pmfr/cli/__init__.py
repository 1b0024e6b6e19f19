"""The `pmfr` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

from importlib.metadata import version
from typing import Annotated

import typer

from pmfr.cli import classify, data, doctor, evaluate, export, predict, railway, train
from pmfr.cli.shell import run

app = typer.Typer(
    help="Segment LiDAR scans of overhead lines, measure their geometry, and classify objects.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
simulate = typer.Typer(help="Simulate labelled railway scans.", no_args_is_help=True)
simulate.command()(data.scenes)
simulate.command()(railway.run)
app.add_typer(simulate, name="simulate")
app.add_typer(classify.app, name="classify")
for command in (data.info, data.prepare, train.train, evaluate.evaluate, predict.predict, data.plot):
    app.command()(command)
for further in (railway.extract, railway.survey, export.export, doctor.doctor):
    app.command()(further)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pmfr {version('pmfr')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    run(app)
