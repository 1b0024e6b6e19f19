"""One simulated survey, measured with each kind of labels and compared with its truth."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pmfr
from data_prep.boxes import kept_points
from data_prep.classes import OCS
from data_prep.datasets.prepare import prepare
from data_prep.datasets.sources import TRAJECTORY
from data_prep.extraction import extract
from data_prep.files import file_hash, write_json
from data_prep.progress import log
from data_prep.routes import routes_of
from data_prep.simulate.run import SimulatedRun
from data_prep.simulate.scanner import WIRE_POINTS_A_METRE
from experiments.records import FORMAT_VERSION
from pmfr import runtime
from pmfr.survey.gauge import Gauge
from pmfr.survey.run import with_labels
from pmfr.survey.stretch import measure_stretch

LENGTH = 400
MFF_A_STEPS = 2000
_TRUTH_AND_INTERVAL = {
    "height_mm": ("height_mm", "height_u95_mm"),
    "stagger_mm": ("stagger_mm", "stagger_u95_mm"),
    "steady_arm_slope_deg": ("steady_arm_slope_deg", "steady_arm_slope_u95_deg"),
    "paper_height_mm": ("height_mm", ""),
    "paper_stagger_mm": ("stagger_mm", ""),
    "paper_slope_icp_deg": ("steady_arm_slope_deg", ""),
}
QUANTITIES = list(_TRUTH_AND_INTERVAL)
_FROM_THE_ENDS = 8


class Condition(NamedTuple):
    """Points a metre of wire, and noise and cant in millimetres. Without a cant, it changes along the run."""

    points: float
    noise: float
    cant: float | None

    def cells(self) -> list[str]:
        return [f"{self.points:g}", f"{self.noise:g}", "varies" if self.cant is None else f"{self.cant:g}"]


def record_of(condition: Condition, seed: int, labellers: Mapping[str, Callable[[], Path | None]], path: Path) -> Path:
    """A run is simulated and measured only if its record is missing."""
    if path.exists():
        return path
    log.info("surveying seed %d: %s", seed, condition)
    cant = condition.cant and condition.cant / 1000
    run = SimulatedRun(seed, LENGTH, condition.points / WIRE_POINTS_A_METRE, condition.noise / 1000, cant)
    (route,) = routes_of(run.trajectory()[:, 1:], "the trajectory")
    kept = np.concatenate([kept_points(run.tile(number), route) for number in range(run.tiles)])
    kept = kept[np.argsort(kept["along"])]
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "condition": condition._asdict(),
        "data": run.description,
    }
    for name, labeller in labellers.items():
        model = labeller()
        found = measure_stretch(with_labels(kept, model) if model else kept, route, 0, route.length, Gauge())
        record[name] = compared(found.supports, run.geometry(), LENGTH) | {"model": model and file_hash(model)}
    write_json(path, record | runtime.describe())
    return path


def compared(rows: list[dict[str, Any]], truth: list[dict[str, Any]], length: float) -> dict[str, Any]:
    """Each error with its stated interval. A measured row is invented unless it is the first within 1 m of a wire."""
    places, claimed, invented = np.array([[each[axis] for axis in "xyz"] for each in truth]), set(), 0
    counted = [_FROM_THE_ENDS <= each["chainage_m"] <= length - _FROM_THE_ENDS for each in truth]
    errors: dict[str, list[list[float | None]]] = {name: [] for name in QUANTITIES}
    for row in (row for row in rows if "height_mm" in row):
        distances = np.linalg.norm(places - [row[axis] for axis in "xyz"], axis=1)
        nearest = int(distances.argmin())
        if distances[nearest] > 1 or nearest in claimed:
            invented += 1
        elif counted[nearest]:
            for name, (true, interval) in _TRUTH_AND_INTERVAL.items():
                if name in row:
                    errors[name].append(
                        [round(row[name] - truth[nearest][true], 3), round(row[interval], 3) if interval else None]
                    )
        claimed.add(nearest)
    return {"wires": sum(counted), "invented": invented, "errors": errors}


@cache
def trained_mff_a(work: Path) -> Path:
    """As in its paper, on scenes that were cut from another survey."""
    if not (work / "data").exists():
        SimulatedRun(seed=50, length=1200).write(work / "raw", overwrite=True)
        scenes, _ = extract([work / "raw/tiles"], work / "raw" / TRAJECTORY, work / "scenes", overwrite=True)
        prepare([work / "scenes"], work / "data", val=scenes[::8], classes=OCS, blocks=False)
    return pmfr.train(work / "data", work / "mff-a", "mff-a", steps=MFF_A_STEPS)
