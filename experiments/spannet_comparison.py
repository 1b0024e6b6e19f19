"""SpanNet, which is in none of the papers, beside the five networks of Table 4: accuracy, speed and size."""

from contextlib import suppress
from dataclasses import replace
from statistics import median
from typing import Annotated

import typer

from data_prep.errors import PmfrError
from experiments.command import script
from experiments.comparison import WITH_SPANNET
from experiments.cost import steps_in
from experiments.runner import Listed
from experiments.runs import Run
from experiments.study import Study, machine
from experiments.table import Number, embolden_best

COLUMNS = ["Network", "MIoU", "OA", "Error", "Thousand points, a second", "Weights", "Steps", "Training, minutes"]


def main(
    study: Study,
    minutes: Annotated[int | None, typer.Option(min=1, help="Equal training time, not the preset's steps.")] = None,
) -> None:
    if not study.data.has_scenes:
        raise PmfrError(f"{study.data.path}: holds only blocks, and SpanNet needs whole scenes")
    runs = timed = [Run(model) for model in WITH_SPANNET]
    if minutes:
        study, rates = replace(study, name=f"{study.name}_{minutes}min"), {}
        with suppress(Listed):  # A dry run does not time anything.
            rates = study.pace(timed)["train"]
        lengths = [steps_in(minutes, run.model, study.recipe(run), rates.get(run.model, ())) for run in timed]
        runs = [replace(run, recipe={"steps": steps}) for run, steps in zip(timed, lengths, strict=True)]
    results, pace = study.results(runs), study.pace(timed)
    rows: list[list[str | Number]] = []
    for (model, name), result in zip(WITH_SPANNET.items(), results, strict=True):
        miou, record = result.mean("miou"), result.records[0]
        steps = record["history"][-1]["step"]
        speed = Number(median(pace["predict"][model]) / 1000, digits=0)
        sizes = [Number(record["parameters"], digits=0), Number(steps, digits=0)]
        training = Number(steps / median(pace["train"][model]) / 60, digits=1)
        rows.append([name, miou, result.mean("oa"), Number(100 - (miou.value or 0)), speed, *sizes, training])
    embolden_best(rows, (1, 2, 4))
    note = (
        "Scores are in per cent, and the error is 100 less the MIoU. Speed is from array to labels on the first test "
        f"scene, and minutes are the steps at their timed pace, both side by side on {machine(pace)}."
    )
    terms = f" after {minutes} min of training" if minutes else ""
    study.table(f"SpanNet. Beside the five networks of Table 4{terms}", COLUMNS, rows, note)

    from experiments.speed_figure import speed_figure

    points = {name: (median(pace["predict"][m]), r) for (m, name), r in zip(WITH_SPANNET.items(), results, strict=True)}
    study.figure(speed_figure(points), f"Accuracy{terms} against speed, timed on {machine(pace)}")


if __name__ == "__main__":
    script(main)
