"""Scores from one confusion matrix, as the paper's tables use them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from data_prep.classes import IGNORED, NO_LABEL, ClassTable, PointClass
from data_prep.progress import log


def confusion_matrix(truth: np.ndarray, prediction: np.ndarray, classes: int) -> np.ndarray:
    """Rows are true class indices and columns predicted ones. Ignored points are in neither."""
    kept = (truth != IGNORED) & (prediction != IGNORED)
    pairs = truth[kept].astype(np.int64) * classes + prediction[kept]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def class_mean(values: Iterable[float], classes: ClassTable) -> float:
    """The mean over the classes that count in means and are not n/a."""
    counted = [value for value, each in zip(values, classes, strict=True) if each.in_means and not np.isnan(value)]
    return float(np.mean(counted)) if counted else float("nan")


@dataclass(frozen=True)
class Scores:
    """Shares from 0 to 1. A class absent from both truth and prediction is NaN, and is shown as n/a."""

    confusion: np.ndarray
    classes: ClassTable
    ignored: int = 0

    def per_class(self, metric: str) -> np.ndarray:
        """`metric` is iou, precision, recall or f1."""
        hits, true, predicted = np.diag(self.confusion), self.confusion.sum(1), self.confusion.sum(0)
        total = {"iou": true + predicted - hits, "precision": predicted, "recall": true, "f1": (true + predicted) / 2}
        return np.where(true + predicted > 0, hits / np.maximum(total[metric], 0.5), np.nan)

    def mean(self, metric: str) -> float:
        """`metric` is oa, miou, or one of `per_class`."""
        if metric == "oa":
            return float(np.trace(self.confusion) / self.confusion.sum()) if self.confusion.any() else float("nan")
        return class_mean(self.per_class("iou" if metric == "miou" else metric), self.classes)

    @property
    def oa(self) -> float:
        return self.mean("oa")

    @property
    def miou(self) -> float:
        return self.mean("miou")

    @property
    def f1(self) -> float:
        return self.mean("f1")

    @property
    def class_accuracy(self) -> float:
        return self.mean_over_true_classes("recall")

    def mean_over_true_classes(self, metric: str) -> float:
        """Leaves out a class that is only predicted, whose zero comes and goes with a single point."""
        return class_mean(np.where(self.confusion.any(1), self.per_class(metric), np.nan), self.classes)

    def to_dict(self) -> dict[str, Any]:
        def number(value: float) -> float | None:
            return None if np.isnan(value) else float(value)

        columns = {metric: self.per_class(metric) for metric in ("iou", "precision", "recall", "f1")}
        classes = {
            str(each.codes[0]): {"name": each.name}
            | {metric: number(values[index]) for metric, values in columns.items()}
            | {"points": int(self.confusion[index].sum()), "in_means": each.in_means}
            for index, each in enumerate(self.classes)
        }
        means = {metric: number(self.mean(metric)) for metric in ("oa", "miou", "f1")}
        return means | {"classes": classes, "ignored_points": self.ignored}


class Tally:
    """Counts predictions against the user's own codes, which may include some that the model never saw."""

    def __init__(self, classes: ClassTable) -> None:
        self._classes, self._rows = classes, dict[int, np.ndarray]()

    def add(self, codes: np.ndarray, predicted: np.ndarray) -> None:
        count = len(self._classes)
        found, row = np.unique(codes.ravel(), return_inverse=True)
        table = np.bincount(row * count + predicted.ravel(), minlength=len(found) * count).reshape(-1, count)
        for code, counts in zip(found.tolist(), table, strict=True):
            self._rows[code] = self._rows.get(code, 0) + counts

    def scores(self) -> Scores:
        classes, codes = self._classes, np.array(sorted(self._rows), np.int64)
        unseen = [code for code in codes[classes.indices(codes) == IGNORED].tolist() if code != NO_LABEL]
        if unseen and not classes.ignores_unlisted:
            log.warning("the model never saw the codes %s; their points count as errors", ", ".join(map(str, unseen)))
            classes = ClassTable((*classes, *(PointClass(f"{code} (not trained)", (code,)) for code in unseen)))
        confusion, ignored = np.zeros((len(classes), len(classes)), np.int64), 0
        for code, index in zip(codes.tolist(), classes.indices(codes), strict=True):
            if index == IGNORED:
                ignored += int(self._rows[code].sum())
            else:
                confusion[index, : len(self._classes)] += self._rows[code]
        return Scores(confusion, classes, ignored)
