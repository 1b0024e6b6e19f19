"""Whole commands, from start to exit, each on a small and a large input."""

from pathlib import Path

from data_prep.datasets.sources import TRAJECTORY
from data_prep.files import read_json
from experiments.benchmark.inputs import SEED, write_objects, write_scan
from experiments.benchmark.timing import WORKER, Part, in_turns, whole_command
from experiments.table import Number, Row

SURVEY_LENGTH = 300
OBJECT_POINTS = 5000


class _Timed:
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def __call__(self, label: str, size: str, *arguments: object) -> None:
        timing = whole_command(*arguments)
        self.rows.append([label, size, Number(timing.seconds), Number(timing.gigabytes)])


def commands(scratch: Path, scan_points: int) -> Part:
    timed = _Timed()
    timed("pmfr --help", "", "-m", "pmfr", "--help")
    for count in (scan_points, 10 * scan_points):
        scan, size = write_scan(scratch, count), f"{count:,}"
        data, run, labelled = (scratch / f"{name}{count}" for name in ("set", "run", "labelled"))
        timed("pmfr info", size, "-m", "pmfr", "info", scan)
        timed("pmfr prepare", size, "-m", "pmfr", "prepare", scan, "--out", data)
        timed("pmfr train --steps 50", size, "-m", "pmfr", "train", data, "--out", run, "--steps", 50)
        timed("pmfr predict", size, "-m", "pmfr", "predict", scan, "--model", run, "--out", labelled)
        if count == scan_points:
            call = f"import data_prep, pmfr; pmfr.load({str(run)!r}).predict(data_prep.read_cloud({str(scan)!r}))"
            timed("Python: read, load, predict", size, "-c", call)
            timed("pmfr evaluate", size, "-m", "pmfr", "evaluate", run, scan)
        timed("pmfr plot", size, "-m", "pmfr", "plot", labelled / scan.name, "--out", labelled / "picture.png")
    return "Whole commands, start to exit", ["Command", "Points", "Seconds", "Peak GB"], timed.rows


def packaged_model(scratch: Path, scan_points: int, rounds: int) -> Part:
    """Scans of one, ten and a hundred times the size, and surveys of one and ten times."""
    warm = in_turns({"warm": [*WORKER, "labelling", write_scan(scratch, scan_points)]}, ["predict"], rounds)
    timings = [("Python: predict, warm", scan_points, warm["warm", "predict"])]
    for count in (scan_points, 10 * scan_points, 100 * scan_points):
        predict = ["predict", write_scan(scratch, count), "--out", scratch / f"packaged{count}.laz"]
        timings.append(("pmfr predict", count, whole_command("-m", "pmfr", *predict)))
    for length in (SURVEY_LENGTH, 10 * SURVEY_LENGTH):
        raw, out = scratch / f"raw{length}", scratch / f"survey{length}"
        whole_command("-m", "pmfr", "simulate", "run", "--out", raw, "--length", length, "--seed", SEED)
        timing = whole_command("-m", "pmfr", "survey", raw / "tiles", "--trajectory", raw / TRAJECTORY, "--out", out)
        timings.append((f"pmfr survey, {length:,} m", read_json(out / "survey.json")["points"], timing))
    rows: list[Row] = [
        [label, f"{count:,}", Number(own.seconds), Number(count / own.seconds / 1e6), Number(own.gigabytes)]
        for label, count, own in timings
    ]
    return "The packaged model", ["Command", "Points", "Seconds", "Million points a second", "Peak GB"], rows


def other_commands(scratch: Path, scan_points: int) -> Part:
    timed, pmfr = _Timed(), ("-m", "pmfr")
    for times in (1, 10):
        count, length = times * scan_points // OBJECT_POINTS, times * max(100, scan_points // 5000)
        objects, size = write_objects(scratch, count, OBJECT_POINTS), f"{count:,} objects"
        run = scratch / f"sorter{times}"
        timed("pmfr classify train --steps 10", size, *pmfr, "classify", "train", objects, "--out", run, "--steps", 10)
        timed("pmfr classify predict", size, *pmfr, "classify", "predict", run, objects)
        raw, size = scratch / f"line{times}", f"{length:,} m"
        timed("pmfr simulate run", size, *pmfr, "simulate", "run", "--out", raw, "--length", length, "--seed", SEED)
        cut = ["--trajectory", raw / TRAJECTORY, "--out", scratch / f"cut{times}"]
        timed("pmfr extract", size, *pmfr, "extract", raw / "tiles", *cut)
        scenes = ["--out", scratch / f"scenes{times}", "--density", times / 100, "--seed", SEED]
        timed("pmfr simulate scenes", f"density {times / 100:g}", *pmfr, "simulate", "scenes", *scenes)
    timed("pmfr export", "the packaged model", *pmfr, "export", "packaged", "--out", scratch / "model.onnx")
    return "The other commands, start to exit", ["Command", "Input", "Seconds", "Peak GB"], timed.rows
