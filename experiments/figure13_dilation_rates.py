"""Figure 13: PointSimpleNet-PCRM with several sets of dilation rates, in curve order and, as the control, shuffled."""

from typing import Annotated

import typer

from data_prep.errors import PmfrError
from experiments.command import script
from experiments.comparison import PUBLISHED_NOTE, cells, headings
from experiments.published import published
from experiments.runs import Run
from experiments.study import Study
from experiments.table import Number, embolden_best

MODEL, METRICS, BEST = "pointsimplenet-pcrm", ("miou", "f1", "oa"), [1, 2, 4, 8, 16, 32]
SETS = ["1,1,1,1,1,1", "1,2,3,4,5,6", "1,2,4,6,8,10", "1,2,4,8,16,32", "1,3,9,27,81,243", "1,4,16,64,128,256"]


def main(
    study: Study, rates: Annotated[list[str] | None, typer.Option(help="A set such as 1,2,4; repeat it.")] = None
) -> None:
    sets = [parse_rates(text) for text in rates or SETS]
    runs = [run_with(each, sampling) for sampling in ({}, {"order": "shuffled"}) for each in sets]
    results = study.results(runs, [study.seeds] * len(sets) + [1] * len(sets))
    curve, shuffled = results[: len(sets)], results[len(sets) :]
    paper = [published("ablations", MODEL) if each == BEST else {} for each in sets]

    from experiments.dilation_figure import dilation_figure, receptive_field

    rows: list[list[str | Number]] = [
        [
            ", ".join(map(str, each)),
            Number(receptive_field(each), digits=0),
            control.mean("miou"),
            *cells(ours, stated, METRICS),
        ]
        for each, ours, control, stated in zip(sets, curve, shuffled, paper, strict=True)
    ]
    embolden_best(rows, (3, 4, 5))
    columns = ["Rates", "Receptive field, points", "Shuffled, MIoU", *headings(METRICS)]
    study.table("Figure 13. Dilation rates", columns, rows, f"{PUBLISHED_NOTE} The shuffled control has one seed.")
    study.figure(dilation_figure(sets, curve, shuffled, paper, METRICS), "Figure 13. Dilation rates")


def run_with(rates: list[int], sampling: dict[str, str] | None = None) -> Run:
    return Run(MODEL, {} if rates == BEST else {"rates": rates}, sampling or {})  # The default is Table 8's run.


def parse_rates(text: str) -> list[int]:
    if not all(rate.strip().isdecimal() and 0 < int(rate) <= 65_536 for rate in text.split(",")):
        raise PmfrError(f"expected whole rates from 1 to 65,536, such as 1,2,4; received {text!r}")
    return [int(rate) for rate in text.split(",")]


if __name__ == "__main__":
    script(main)
