"""One run of an experiment: train, score the test scenes, and leave a record."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.blocks import BlockSampler
from data_prep.datasets.dataset import Dataset, Scene
from data_prep.datasets.objects import ObjectSet
from data_prep.datasets.prepared import PreparedSet
from data_prep.errors import DivergedError
from data_prep.files import atomic, write_json
from experiments.data import Data
from experiments.records import FORMAT_VERSION
from experiments.search import Choice
from pmfr.classifier import Classifier
from pmfr.inference import Segmenter
from pmfr.metrics import Tally, confusion_matrix
from pmfr.model_file import MODEL
from pmfr.scoring import tally_scene
from pmfr.training.folder import RunFolder
from pmfr.training.run import Job, train_model

REACH_RATES = (1, 2, 4, 8, 16, 32)


@dataclass(frozen=True)
class Run:
    """A row of a table. With `test_orders`, it is scored on sampled blocks, once in each of those point orders.

    A classifier's `stage` picks its presets, and it starts from the same network `pretrained_on` some other data.
    """

    model: str
    options: dict[str, Any] = field(default_factory=dict)
    sampling: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    test_orders: tuple[str, ...] = ()
    stage: str | None = None
    pretrained_on: Data | None = None


def pictured_scenes(scenes: list[Scene]) -> list[Scene]:
    """The first single-arm and double-arm test scene, or else the first two."""
    tagged = [next((each for each in scenes if tag in each.tags), None) for tag in ("single-arm", "double-arm")]
    return [each for each in tagged if each] or scenes[:2]


@dataclass(frozen=True)
class Planned:
    """One seed of a run, and where its record goes. A `trial` belongs to the search, and is not tested."""

    record: Path
    job: Job
    data: Data
    test_orders: tuple[str, ...] = ()
    trial: bool = False
    start: "Planned | None" = None

    @property
    def model(self) -> Path:
        return self.data.work / "runs" / self.record.stem / MODEL

    def __str__(self) -> str:
        job = self.job
        own = [f"{name} {value}" for name, value in (job.options | job.sampling).items()]
        if not self.data.simulated and self.data.dataset.holds_objects:
            own += [self.data.name, f"batch {job.recipe.batch_size}", *["pre-trained"] * bool(job.init)]
        last = f"trial at {Choice.of(asdict(job.recipe))}" if self.trial else f"seed {job.seed}"
        return ", ".join([str(job.model), *own, last])


def carry_out(planned: Planned) -> None:
    dataset, folder = planned.data.dataset, planned.model.parent
    diverged: dict[str, Any] = {}
    try:
        train_model(planned.job, dataset, folder, cache=planned.data.work / "blocks")
    except DivergedError:
        if not planned.trial:
            raise
        diverged["history"] = [{"val_miou": None}]  # For the search, that is a result.
    record = {key: value for key, value in RunFolder(folder).record().items() if key != "finished"} | diverged
    record["format_version"] = FORMAT_VERSION
    record["data"] = {"description": dataset.description, "checksum": dataset.checksum}
    if not planned.trial:
        record |= {"classes": dataset.classes.to_dict(), "scenes": list(map(asdict, dataset.split("test")))}
        record |= _classified(planned, dataset) if isinstance(dataset, ObjectSet) else _segmented(planned, dataset)
    write_json(planned.record, record)


def _classified(planned: Planned, objects: ObjectSet) -> dict[str, Any]:
    classifier, tests = Classifier.load(planned.model, planned.job.recipe.precision), objects.split("test")
    predicted = classifier.probabilities(map(objects.points, tests)).argmax(1).tolist()
    return {"scored_on": "whole objects", "labels": {"truth": list(map(objects.label, tests)), "predicted": predicted}}


def _segmented(planned: Planned, dataset: Dataset) -> dict[str, Any]:
    segmenter = Segmenter.load(planned.model, planned.job.recipe.precision, experiment=True)
    sampler, tests, orders = segmenter.sampler, dataset.split("test"), planned.test_orders
    on_blocks = bool(orders) or sampler.leaks_labels or not dataset.has_scenes
    confusions, pictures = {}, {}
    for order in orders or ("own",):
        segmenter.sampler = replace(sampler, **{"order": order} if orders else {})  # type: ignore[arg-type]
        confusions[order] = [_confusion(segmenter, dataset, scene, on_blocks).tolist() for scene in tests]
    if isinstance(dataset, PreparedSet) and not on_blocks and planned.job.seed == 1:
        for index, scene in enumerate(pictured_scenes(tests)):
            pictures[f"scene{index}"] = dataset.classes.indices(segmenter.predict(dataset.cloud(scene)))
        with atomic(planned.record.with_suffix(".npz")) as draft:
            np.savez_compressed(draft, allow_pickle=False, **pictures)
    facts: dict[str, Any] = {"scored_on": "sampled blocks" if on_blocks else "whole scenes", "confusions": confusions}
    if isinstance(sampler, BlockSampler):
        facts["reach"] = _reach(sampler, dataset, tests[0], planned.job.options.get("rates", REACH_RATES))
    return facts


def _confusion(segmenter: Segmenter, dataset: Dataset, scene: Scene, on_blocks: bool) -> np.ndarray:
    classes = len(dataset.classes)
    if on_blocks:
        pairs = segmenter.label_samples(dataset.samples(scene, segmenter.sampler))
        return sum((confusion_matrix(*pair, classes) for pair in pairs), np.zeros((classes, classes), np.int64))
    tally = Tally(replace(dataset.classes, ignores_unlisted=True))
    tally_scene(segmenter, dataset, scene, tally)
    return tally.scores().confusion


def _reach(sampler: BlockSampler, dataset: Dataset, scene: Scene, rates: list[int]) -> dict[int, list[float]]:
    """Quartiles of the distance, in metres, between points that are each rate apart in the index."""
    plain = BlockSampler(**asdict(sampler))
    blocks = [np.asarray(plain.batch(samples)[0])[::4, :, :3] for samples in dataset.samples(scene, plain)]
    if not blocks:
        return {}
    xyz = np.concatenate(blocks)
    distances = {rate: np.linalg.norm(xyz[:, rate:] - xyz[:, :-rate], axis=2) for rate in rates if rate < plain.points}
    return {
        rate: np.quantile(each, [0.25, 0.5, 0.75]).astype(float).round(4).tolist() for rate, each in distances.items()
    }
