"""Time PMFR-Net beside the plain network and the paper's stack, then the other models, batches and whole commands.

Run it on an idle Linux machine. The plain network is in tests/reference, so that part needs a checkout.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from data_prep.errors import PmfrError
from experiments.benchmark.commands import commands, other_commands, packaged_model
from experiments.benchmark.inputs import write_scan
from experiments.benchmark.timing import WORKER, Part, in_turns, whole_command
from experiments.table import Number, Row, Table
from pmfr.cli import shell

PLAIN = Path(__file__).parent.parent / "tests/reference/timed.py"
PARTS = ("network", "models", "pipeline", "commands", "packaged", "others")
TASKS = ("predict", "train")
_MODELS = "from pmfr.models import model_names; print(*model_names(labels_objects=False))"
_MACHINE = """from pmfr.runtime import describe
facts = describe()
print(facts["hardware"], *(f"{name} {facts['versions'][name]}" for name in (facts["backend"], "keras")), sep="; ")"""


def main(
    legacy_python: Annotated[Path | None, typer.Option(help="A Python with TensorFlow 1.14 and Keras 2.2.4.")] = None,
    part: Annotated[list[str] | None, typer.Option(help=f"Only these, of {', '.join(PARTS)}.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="Only these in the models part.")] = None,
    blocks: Annotated[int, typer.Option(min=1)] = 12,
    points: Annotated[int, typer.Option(min=16)] = 4096,
    scan_points: Annotated[
        int, typer.Option(min=1000, help="The small scan; the large has ten times as many.")
    ] = 500_000,
    rounds: Annotated[int, typer.Option(min=1)] = 5,
    out: Path = Path("runs/speed"),
) -> None:
    if unknown := set(part or ()) - set(PARTS):
        raise PmfrError(f"expected parts among {', '.join(PARTS)}, received {unknown.pop()!r}")
    machine = _asked(_MACHINE)
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "network": lambda: side_by_side(legacy_python, blocks, points, rounds),
            "models": lambda: every_model(model or _asked(_MODELS).split(), blocks, points, rounds),
            "pipeline": lambda: input_pipeline(Path(scratch), scan_points, blocks, points, rounds),
            "commands": lambda: commands(Path(scratch), scan_points),
            "packaged": lambda: packaged_model(Path(scratch), scan_points, rounds),
            "others": lambda: other_commands(Path(scratch), scan_points),
        }
        for name in part or PARTS:
            title, columns, rows = parts[name]()
            batch = {"batch": f"{blocks} blocks of {points} points, median of {rounds}"} if name in PARTS[:3] else {}
            table = Table(f"Speed. {title}", columns, rows, {"data": "simulated", **batch, "hardware": machine})
            table.write(out / f"speed_{name}")
            print(table, flush=True)


def side_by_side(legacy_python: Path | None, blocks: int, points: int, rounds: int) -> Part:
    if not PLAIN.exists():
        raise PmfrError(f"{PLAIN}: not found; run this part from a checkout of pmfr")
    plain: dict[str, list[object]] = {"plain, today's Keras": [sys.executable, PLAIN, blocks, points]}
    if legacy_python:
        plain["plain, the paper's stack"] = [legacy_python, PLAIN, blocks, points]
    ours = {f"pmfr, {each}": [*WORKER, "network", "pmfr", each, blocks, points] for each in ("auto", "float32")}
    timings = in_turns({**plain, **ours}, TASKS, rounds)
    limits = in_turns({name: [*WORKER, "products", *command[-3:]] for name, command in ours.items()}, TASKS, rounds)
    rows: list[Row] = []
    for task in reversed(TASKS):
        for name in [*plain, *ours]:
            own, limit = timings[name, task], limits[name if name in ours else "pmfr, float32", task]
            ratios = [Number(timings[other, task].seconds / own.seconds) for other in plain]
            share = Number(100 * limit.seconds / own.seconds, digits=0)
            rows.append([task, name, Number(own.seconds, digits=3), *ratios, Number(own.gigabytes), share])
    against = [f"Times as fast as, {name.removeprefix('plain, ')}" for name in plain]
    return "PMFR-Net, a batch", ["Task", "Stack", "Seconds", *against, "Peak GB", "Matrix products, % of time"], rows


def every_model(names: list[str], blocks: int, points: int, rounds: int) -> Part:
    rows: list[Row] = []
    for name in names:
        timings = in_turns({name: [*WORKER, "network", name, "auto", blocks, points]}, TASKS, rounds)
        train, predict = timings[name, "train"], timings[name, "predict"]
        rows.append([name, Number(train.seconds, digits=3), Number(predict.seconds, digits=3), Number(train.gigabytes)])
    return "Each model, a batch in auto precision", ["Model", "Train (s)", "Predict (s)", "Peak GB"], rows


def _asked(code: str) -> str:
    """Of another process, because a child's peak memory starts from its parent's."""
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()


def input_pipeline(scratch: Path, scan_points: int, blocks: int, points: int, rounds: int) -> Part:
    sets = {f"{count:,} points": scratch / f"blocks_{count}" for count in (scan_points, 10 * scan_points)}
    for count, folder in zip((scan_points, 10 * scan_points), sets.values(), strict=True):
        whole_command("-m", "pmfr", "prepare", write_scan(scratch, count), "--out", folder, "--points", points)
    workers = {name: [*WORKER, "pipeline", folder, blocks] for name, folder in sets.items()}
    timings = in_turns({"step": [*WORKER, "network", "pmfr", "auto", blocks, points], **workers}, ["train"], rounds)
    rows: list[Row] = []
    for name in sets:
        own, step = timings[name, "train"], timings["step", "train"]
        rows.append([name, Number(1000 * own.seconds), Number(100 * own.seconds / step.seconds), Number(own.gigabytes)])
    return "Making a batch", ["Set", "Milliseconds", "% of a PMFR-Net step", "Peak GB"], rows


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
