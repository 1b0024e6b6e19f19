"""Reading run records. Every table and figure is made from these alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.classes import ClassTable
from data_prep.errors import check_version, reading
from data_prep.files import read_json
from experiments.table import Number
from pmfr.metrics import Scores

FORMAT_VERSION = 1
UNSEEN = "unseen-source"
"""The tag of test objects that are scored apart from the rest."""


class NotRecorded(Exception):
    """A record is missing, and may not be made."""


def read_record(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = read_json(path)
    with reading(path, "a run record"):
        check_version(path, "run record", record["format_version"], FORMAT_VERSION)
    return record


class Result:
    """The records of one run, one for each seed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self.records = [read_record(path) for path in paths]
        self.classes = ClassTable.from_dict(self.records[0]["classes"])
        self._tags = [scene["tags"] for scene in self.records[0]["scenes"]]
        self._confusions = [_scene_confusions(record, len(self.classes)) for record in self.records]

    @property
    def scene_kinds(self) -> list[str]:
        tags = {tag for own in self._tags for tag in own}
        return [kind for kind in ("single-arm", "double-arm") if kind in tags]

    def scores(self, kind: str | None = None, order: str = "own", counts: np.ndarray | None = None) -> list[Scores]:
        """For each seed, one confusion matrix pooled over the test scenes, or over those of one kind.

        `counts` says how many times each scene counts, for a bootstrap.
        """
        wanted = np.array([kind in tags if kind else UNSEEN not in tags for tags in self._tags])
        weights = wanted * (1 if counts is None else counts)
        return [Scores(np.tensordot(weights, each[order], 1), self.classes) for each in self._confusions]

    def curves(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each seed, its steps and, in per cent, the validation score that picks the best epoch."""
        score = "val_oa" if "labels" in self.records[0] else "val_miou"
        histories = [
            np.array([[row["step"], row.get(score)] for row in each["history"]], float) for each in self.records
        ]
        return [(history[:, 0], 100 * history[:, 1]) for history in histories]

    def mean(self, metric: str, kind: str | None = None, order: str = "own") -> Number:
        return Number.over_seeds(scores.mean(metric) for scores in self.scores(kind, order))

    def of_class(self, metric: str, index: int, kind: str | None = None) -> Number:
        return Number.over_seeds(scores.per_class(metric)[index] for scores in self.scores(kind))

    def hours(self) -> Number:
        """Empty if the seeds ran on different hardware, since a mean of their times would say nothing."""
        if len({record["hardware"] for record in self.records}) > 1:
            return Number(None)
        return Number.over_seeds((record["seconds"] for record in self.records), 1 / 3600, digits=3)

    def predictions(self) -> list[np.ndarray]:
        """The first seed's class indices for each pictured scene. There are none if it was scored on blocks."""
        path = self._paths[0].with_suffix(".npz")
        if not path.exists():
            return []
        with reading(path, "stored predictions"), np.load(path, allow_pickle=False) as stored:
            return [stored[name] for name in sorted(stored.files)]


def _scene_confusions(record: dict[str, Any], classes: int) -> dict[str, np.ndarray]:
    """By point order. An object's matrix has one entry, so its record holds the two labels instead."""
    if "labels" not in record:
        return {order: np.array(each) for order, each in record["confusions"].items()}
    truth, predicted = (np.eye(classes, dtype=np.uint8)[record["labels"][key]] for key in ("truth", "predicted"))
    return {"own": truth[:, :, None] * predicted[:, None]}
