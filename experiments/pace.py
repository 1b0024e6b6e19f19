"""How fast a table's networks train and predict on its data. They take turns, on a machine that should be idle."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from data_prep.datasets.dataset import Dataset
from data_prep.datasets.objects import ObjectSet
from data_prep.datasets.prepared import PreparedSet
from data_prep.progress import log
from experiments.records import FORMAT_VERSION
from pmfr import runtime
from pmfr.classifier import Classifier
from pmfr.inference import Segmenter
from pmfr.training.batches import Batches
from pmfr.training.run import Job, compiled_network, plan_network

ROUNDS = 5
STEPS_A_ROUND = 5
Task = Callable[[], int]
"""Does some work, and returns how many steps, points or objects that was."""


def measure_pace(jobs: Sequence[Job], dataset: Dataset, cache: Path) -> dict[str, Any]:
    """For each network and round: training steps a second, and points or objects a second, sampling included."""
    log.info("timing %s; keep the machine idle", ", ".join(str(job.model) for job in jobs))
    tasks = {str(job.model): _tasks(job, dataset, cache) for job in jobs}
    rates: dict[str, dict[str, list[float]]] = {kind: {name: [] for name in tasks} for kind in ("train", "predict")}
    for round_number in range(1 + ROUNDS):
        for name, own in tasks.items():
            for kind, task in own.items():
                started, amount = time.perf_counter(), task()
                if round_number:  # The first compiles.
                    rates[kind][name].append(round(amount / (time.perf_counter() - started), 3))
    precision = " or ".join(sorted({runtime.resolve_precision(job.recipe.precision) for job in jobs}))
    return {"format_version": FORMAT_VERSION, "precision": precision} | runtime.describe() | rates


def _tasks(job: Job, dataset: Dataset, cache: Path) -> dict[str, Task]:
    """The weights are untrained, which does not change the time."""
    config, sampler = plan_network(job, dataset, None)
    model, tests = compiled_network(config, job.recipe, STEPS_A_ROUND * (1 + ROUNDS)), dataset.split("test")
    batches = Batches(dataset.stored_samples(sampler, "train", cache), sampler, len(dataset.classes), job.recipe, 1)

    def train() -> int:
        for step in range(STEPS_A_ROUND):
            model.train_on_batch(*batches(step))
        return STEPS_A_ROUND

    if isinstance(dataset, ObjectSet):
        classifier = Classifier(model)
        return {"train": train, "predict": lambda: len(classifier.probabilities(map(dataset.points, tests)))}
    if isinstance(dataset, PreparedSet):
        segmenter, cloud = Segmenter(model), dataset.cloud(tests[0])
        return {"train": train, "predict": lambda: len(segmenter.predict(cloud))}
    return {"train": train}
