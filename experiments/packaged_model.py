"""The packaged model's scores on simulated scenes: the paper's kind at several densities, and kinds it never saw."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import pmfr
from data_prep.cloud import Cloud
from data_prep.files import file_hash, write_json
from data_prep.simulate import VERSION
from data_prep.simulate.scenes import FURTHER_TESTS, TABLE_1, simulate_scene
from data_prep.simulate.varied import HELD_OUT, varied_scene
from experiments.data import SIMULATED_DENSITY, TEST_SEED
from experiments.records import FORMAT_VERSION, read_record
from experiments.table import Number, Row, Table
from experiments.train_packaged import PRESET, STEPS
from pmfr import runtime
from pmfr.cli import shell
from pmfr.metrics import Scores
from pmfr.model_file import ModelFile

SCENES_A_KIND = 10


def main(
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("runs/packaged"),
    model: Annotated[Path | None, typer.Option(help="Another model with the OCS codes.")] = None,
    seed: Annotated[int, typer.Option(help="Give another while developing.")] = TEST_SEED["short"],
) -> None:
    file = ModelFile(model)
    path = out / "records" / f"packaged-seed{seed}-{file_hash(file.path)}.json"
    if not path.exists():
        write_json(path, _scored(file.path, seed))
    record = read_record(path)
    rows: list[Row] = []
    for name, confusion in record["confusions"].items():
        scores = Scores(np.array(confusion), file.classes)
        shares = (scores.miou, scores.oa, *scores.per_class("iou"))
        rows.append([name, *(Number(100 * each, digits=1) for each in shares)])
    counts = f"{sum(FURTHER_TESTS)} test scenes, and {SCENES_A_KIND} of each unseen kind"
    facts = {
        "data": f"simulated (simulator {VERSION}), {counts}",
        "model": file_hash(file.path),
        "preset": "that of the model given" if model else f"{PRESET}, {STEPS:,} steps",
        "seeds": f"{seed} for the scenes",
        "hardware": record["hardware"],
    }
    columns = ["Scenes", "MIoU", "OA", *(f"IoU, {name}" for name in file.classes.names)]
    table = Table("SpanNet. The packaged model", columns, rows, facts, "In per cent. SpanNet is in none of the papers.")
    table.write(out / "packaged_model")
    print(table)


def _scored(model: Path, seed: int) -> dict[str, Any]:
    segmenter, first = pmfr.load(model), sum(TABLE_1["train"] + TABLE_1["val"])

    def papers_kind(density: float) -> Iterator[Cloud]:
        for number in range(sum(FURTHER_TESTS)):
            yield simulate_scene(seed, first + number, number >= FURTHER_TESTS[0], density)[0]

    def held_out(kind: str) -> Iterator[Cloud]:
        return (varied_scene(seed, number, kind) for number in range(SCENES_A_KIND))

    sets = {
        f"test scenes at {d:g} of the paper's density": papers_kind(d)
        for d in (SIMULATED_DENSITY["short"], 1, 0.036, 0.01)
    }
    sets |= {f"never seen: {kind}": held_out(kind) for kind in HELD_OUT}
    confusions = {name: segmenter.evaluate(clouds).confusion.tolist() for name, clouds in sets.items()}
    return {"format_version": FORMAT_VERSION, "confusions": confusions} | runtime.describe()


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
