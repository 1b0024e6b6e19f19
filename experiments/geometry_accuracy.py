"""The survey's errors against the truth on simulated runs, by density, noise and cant, and by who labels the points."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from data_prep.files import file_hash
from data_prep.progress import log
from data_prep.simulate import VERSION
from experiments.geometry_runs import LENGTH, MFF_A_STEPS, QUANTITIES, Condition, record_of, trained_mff_a
from experiments.records import read_record
from experiments.table import Number, Row, Table
from pmfr.cli import shell
from pmfr.model_file import PACKAGED, ModelFile

USUAL = [Condition(points, 5, cant) for points in (40, 80) for cant in (0, 150)]
CONDITIONS = [*USUAL, Condition(15, 5, None), Condition(55, 10, None), Condition(55, 20, None)]
MEASURED = ("Height (mm)", "Stagger (mm)", "Slope (deg)")
FIRST_SEED = 1000
"""Seeds below it are for development."""


def main(
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("runs/geometry"),
    runs: Annotated[int, typer.Option(min=1, max=99, help="For each condition.")] = 3,
    mff_a: Annotated[Path | None, typer.Option(metavar="MODEL", help="By default one is trained.")] = None,
    work: Annotated[Path | None, typer.Option(metavar="DIR", help="By default OUT/work.")] = None,
) -> None:
    labellers = {"true labels": lambda: None, "SpanNet": lambda: PACKAGED}
    labellers["MFF-A"] = lambda: ModelFile(mff_a or trained_mff_a(work or out / "work")).path
    records, given = [], f"-{file_hash(ModelFile(mff_a).path)}" if mff_a else ""
    for number, condition in enumerate(CONDITIONS):
        seeds = range(FIRST_SEED + 100 * number, FIRST_SEED + 100 * number + runs)
        paths = {seed: out / "records" / f"survey-seed{seed}{given}.json" for seed in seeds}
        records.append([read_record(record_of(condition, seed, labellers, path)) for seed, path in paths.items()])
    groups = [(condition.cells(), own) for condition, own in zip(CONDITIONS, records, strict=True)]
    groups.insert(0, (["40 and 80", "5", "0 and 150"], list(chain(*records[: len(USUAL)]))))
    rows: list[Row] = [
        [*cells, name, *_cells([record[name] for record in own])] for cells, own in groups for name in labellers
    ]
    columns = ["Wire, points/m", "Noise, mm", "Cant, mm", "Labels", "Wires", "Measured, %", "Invented"]
    columns += [f"{name}, {measure}" for name in MEASURED for measure in ("RMSE", "worst", "% in interval")]
    columns += ["With a slope, %", *(f"Paper's {name.lower()}, RMSE" for name in MEASURED)]
    data = f"simulated surveys (simulator {VERSION}), {runs} of {LENGTH} m a condition"
    preset = "each model's own" if mff_a else "short"
    facts = {"data": data, "preset": preset, "seeds": f"from {FIRST_SEED}", "hardware": records[0][0]["hardware"]}
    trained = "the model given" if mff_a else f"trained for {MFF_A_STEPS:,} steps of the short preset on another survey"
    note = f"SpanNet is the packaged model. MFF-A is {trained}, so the two have not had equal training."
    note += " The first three rows pool the next twelve."
    table = Table("Survey. Errors against simulated truth", columns, rows, facts, note)
    table.write(out / "geometry_accuracy")
    print(table)
    log.info("wrote %s.csv, .md and .tex", out / "geometry_accuracy")


def _cells(records: list[dict[str, Any]]) -> list[Number]:
    wires, invented = (sum(record[name] for record in records) for name in ("wires", "invented"))
    errors = [np.array([pair for each in records for pair in each["errors"][name]], float) for name in QUANTITIES]
    own, papers = errors[: len(MEASURED)], errors[len(MEASURED) :]
    return [
        Number(wires, digits=0),
        Number(100 * len(own[0]) / wires, digits=1),
        Number(invented, digits=0),
        *(cell for pairs in own for cell in _spread(pairs)),
        Number(100 * len(own[-1]) / wires, digits=1),
        *(_spread(pairs)[0] for pairs in papers),
    ]


def _spread(pairs: np.ndarray) -> list[Number]:
    """From errors and their stated intervals: the RMSE, the worst, and the share within their interval."""
    if not len(pairs):
        return [Number(np.nan)] * 3
    sizes, intervals = np.abs(pairs).T
    return [
        Number(np.sqrt(np.mean(sizes**2))),
        Number(sizes.max()),
        Number(100 * np.mean(sizes <= intervals), digits=0),
    ]


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
