"""The survey's labels, written back into copies of its tiles."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from data_prep import formats
from data_prep.classes import OTHERS
from data_prep.corridor import Corridor, Stretch
from data_prep.files import atomic
from data_prep.scan import write_cloud
from data_prep.workers import all_results

_LABEL = np.dtype([("tile", "i4"), ("row", "i8"), ("offset", "f4"), ("label", "i4")])


def store(path: Path, kept: np.ndarray) -> None:
    with atomic(path) as draft:
        np.save(draft, kept[kept["label"] != OTHERS][list(_LABEL.names or ())].astype(_LABEL))


def write_tiles(folder: Path, corridor: Corridor, stored: dict[Stretch, Path], scheduler: str | None) -> None:
    """Each with the field `prediction`. Whatever lies outside the fine box is "others"."""
    sources: dict[int, list[Path]] = {number: [] for number in corridor.tiles}
    for path in stored.values():
        for number in np.unique(np.load(path)["tile"]).tolist():
            sources[number].append(path)
    stems, jobs = Counter(file.stem for file in corridor.files), []
    for number, paths in sources.items():
        file = corridor.files[number]
        name = file.stem + (f"~{number + 1}" if stems[file.stem] > 1 else "") + formats.writable_suffix(file)
        jobs.append((number, paths, folder / name))
    list(all_results(partial(_write_tile, corridor), jobs, scheduler))


def _write_tile(corridor: Corridor, job: tuple[int, list[Path], Path]) -> None:
    number, paths, target = job
    scan = corridor.options.open(corridor.files[number])
    labels = np.concatenate([np.zeros(0, _LABEL), *(each[each["tile"] == number] for each in map(np.load, paths))])
    # Where two tracks' boxes meet, the nearer has the last word.
    labels = labels[np.argsort(-np.abs(labels["offset"]))]
    prediction = np.full(len(scan), OTHERS, np.int32)
    prediction[labels["row"]] = labels["label"]
    field = "survey_prediction" if "prediction" in scan.summary.fields else "prediction"
    write_cloud(target, scan, {field: prediction}, overwrite=True)
