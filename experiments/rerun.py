"""Train and score one recorded run again, from its record alone, and set the two scores side by side."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from data_prep.errors import PmfrError, reading
from experiments.data import SIMULATED_DENSITY, Data
from experiments.records import Result, read_record
from experiments.runs import Planned, carry_out
from experiments.study import machine
from pmfr import runtime
from pmfr.cli import shell
from pmfr.training.presets import Recipe
from pmfr.training.run import Job


def main(
    record: Annotated[Path, typer.Argument(help="A run's .json file in a records folder.")],
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The run's data, unless it is simulated.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the new record and model.")] = Path("runs/rerun"),
) -> None:
    stored, again = read_record(record), out / "records" / record.name
    if "confusions" not in stored:
        raise PmfrError(f"{record}: expected the record of a segmentation run, named <model>-seed<n>-<key>.json")
    if again.resolve() == record.resolve():
        raise PmfrError(f"{record}: would be overwritten; choose another --out")
    with reading(record, "a run record"):
        recorded, orders, facts = Result([record]), tuple(stored["confusions"]), stored["data"]
        job = _job(stored["settings"])
    source = _same_data(facts, data, (out / "work").absolute())
    carry_out(Planned(again, job, source, () if orders == ("own",) else orders))
    for name, result in {"recorded": recorded, "again": Result([again])}.items():
        scores = ", ".join(f"{result.mean('miou', order=order).value:.2f}" for order in orders)
        print(f"{name}: mIoU {scores} on {machine(result.records[0])}")


def _job(settings: dict[str, Any]) -> Job:
    """Settings hold the recipe's fields, the sampler's and the builder's options in one table."""
    runtime.start()
    from pmfr.models import find_model

    recipe, sampling = (
        {field.name: settings[field.name] for field in fields(kind)}
        for kind in (Recipe, find_model(settings["model"]).sampler)
    )
    others = {"model", "data", "seed", "init", *recipe, *sampling}
    options = {name: value for name, value in settings.items() if name not in others}
    return Job(settings["model"], Recipe(**recipe), settings["seed"], None, options, sampling)


def _same_data(recorded: dict[str, str], path: Path | None, work: Path) -> Data:
    if path:
        data = Data(path.absolute(), "short", work)
        if data.dataset.checksum != recorded["checksum"]:
            raise PmfrError(f"{path}: its points, classes or split differ from those of {recorded['description']}")
        return data
    for data in (Data(None, preset, work) for preset in SIMULATED_DENSITY):
        if data.description == recorded["description"]:
            return data
    raise PmfrError(f"this run was on {recorded['description']}; pass its folder with --data")


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
