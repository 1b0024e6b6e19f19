"""One training run, from a data set to a run folder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data_prep.block_files import BlockFiles
from data_prep.datasets.dataset import Dataset
from data_prep.errors import PmfrError
from data_prep.files import atomic, file_hash, write_csv
from data_prep.progress import log
from data_prep.sampler import Sampler
from pmfr import runtime
from pmfr.metrics import Scores, confusion_matrix
from pmfr.model_file import ModelFile, check_task
from pmfr.predictor import Predictor
from pmfr.training.batches import Batches
from pmfr.training.folder import RunFolder
from pmfr.training.presets import Recipe

if TYPE_CHECKING:
    from pmfr.models import Network
    from pmfr.training.checkpoint import Progress


@dataclass(frozen=True)
class Job:
    """What to train. `options` go to the model's builder, and `sampling` overrides the fields of its sampler."""

    model: str | None
    recipe: Recipe
    seed: int = 1
    init: str | Path | None = None
    options: dict[str, Any] = field(default_factory=dict)
    sampling: dict[str, Any] = field(default_factory=dict)


def train_model(job: Job, dataset: Dataset, out: Path, overwrite: bool = False, cache: Path | None = None) -> Path:
    """Train, or go on training, and return the best model's file. Runs with the same `cache` share cut blocks."""
    if not dataset.split("train"):
        raise PmfrError(f"{dataset.root}: has no training scenes")
    if job.seed < 0:
        raise PmfrError(f"expected a seed of 0 or more, received {job.seed}")
    init = ModelFile(job.init, dataset.holds_objects) if job.init else None
    config, sampler = plan_network(job, dataset, init)
    settings = {
        "model": config["model"],
        "data": dataset.checksum,
        "seed": job.seed,
        "init": init and file_hash(init.path),
        **asdict(job.recipe),
        **config["options"],
        **asdict(sampler),
    }
    runtime.resolve_precision(job.recipe.precision)
    folder = RunFolder(out)
    folder.claim(settings, overwrite, [dataset.root, *([init.path] if init else [])])
    if folder.record()["finished"] and folder.model.exists():
        log.info("%s: this run is already finished", out)
    else:
        folder.finish(_train(job, dataset, config, sampler, folder, cache or folder.cache))
    return folder.model


def plan_network(job: Job, dataset: Dataset, init: ModelFile | None) -> tuple[dict[str, Any], Sampler]:
    """The network's config, and its sampler. A fine-tuned model keeps its shape and its blocks."""
    runtime.start()
    from pmfr.models import find_model

    name, recipe = job.model or "pmfr", job.recipe
    options = {"width": recipe.width} | job.options
    wishes = {key: value for key in ("points", "block_size") if (value := getattr(recipe, key))}
    demands = job.sampling | ({} if recipe.colour else {"colour": False})
    if init:
        name, options, wishes = init.config["model"], init.config["options"], init.metadata["sampler"]
        demands |= {} if wishes["colour"] else {"colour": False}
        if job.model not in (None, name):
            raise PmfrError(f"{init.path}: is a {name} model, not {job.model}; leave out --model")
    spec = find_model(name)
    check_task(name, spec.sampler.labels_objects, dataset.holds_objects)
    if recipe.batch_size < spec.smallest_batch:
        raise PmfrError(f"{name}: its batch norm needs a --batch-size of {spec.smallest_batch} or more")
    sampler = dataset.fit_sampler(spec.sampler, wishes, demands)
    metadata: dict[str, Any] = {
        "classes": dataset.classes.to_dict(),
        "sampler": asdict(sampler),
        "recipe_assumed": not dataset.has_scenes,
        **dataset.model_facts(),
    }
    shape = {"model": name, "classes": len(dataset.classes), "points": sampler.points, "channels": sampler.channels}
    return shape | {"options": options, "metadata": metadata}, sampler


def compiled_network(config: dict[str, Any], recipe: Recipe, steps: int, devices: int = 1) -> "Network":
    from pmfr.models import Network, find_model
    from pmfr.training import loop, optimisers

    with runtime.precision(recipe.precision), runtime.on_devices(devices):
        model = Network(**config)
        xla = devices == 1 and find_model(config["model"]).uses_xla()
        loop.compile_model(model, optimisers.optimiser(recipe, steps, model), xla)
    return model


def _train(
    job: Job, dataset: Dataset, config: dict[str, Any], sampler: Sampler, folder: RunFolder, cache: Path
) -> dict[str, Any]:
    import keras

    from pmfr.models import Network
    from pmfr.training import loop, transfer

    recipe, blocks = job.recipe, dataset.stored_samples(sampler, "train", cache)
    batches = Batches(blocks, sampler, len(dataset.classes), recipe, job.seed)
    epoch_ends = _epoch_ends(recipe, len(blocks))
    precision, devices = runtime.resolve_precision(recipe.precision), runtime.devices_sharing(recipe.batch_size)
    samples = f"{len(blocks):,} {'objects' if dataset.holds_objects else 'blocks'}"
    log.info("%s on %s (%s), in %s", config["model"], samples, sampler.describe(), precision)
    keras.utils.set_random_seed(job.seed)
    model = compiled_network(config, recipe, epoch_ends[-1], devices)
    # Validated and saved through a twin on one device, whose file then holds no optimiser state.
    with runtime.precision(precision):
        twin = Predictor(Network(**config))
    if job.init:
        source = Predictor.load(job.init, "float32")
        transfer.copy_weights(source.model, source.classes, model, dataset.classes)
    validation = dataset.stored_samples(sampler, "val", cache) if dataset.split("val") else None
    if not validation:
        log.info("no validation scenes, so the last epoch counts")

    def keep_best() -> None:
        twin.model.set_weights(model.get_weights())
        with atomic(folder.model) as draft:
            twin.model.save(draft)

    validate = _validator(twin, model.get_weights, validation, recipe) if validation else None
    progress = loop.fit(model, batches, epoch_ends, validate, keep_best, _reporter(folder), folder.checkpoint)
    results = {"seconds": progress.seconds, "history": progress.history, "precision": precision, "devices": devices}
    return results | runtime.describe() | {"parameters": sum(int(np.prod(w.shape)) for w in model.trainable_weights)}


def _epoch_ends(recipe: Recipe, blocks: int) -> list[int]:
    steps = recipe.steps or recipe.epochs * max(1, blocks // recipe.batch_size)
    return sorted({-(-steps * epoch // recipe.epochs) for epoch in range(1, recipe.epochs + 1)})


def _validator(
    twin: Predictor, weights: Callable[[], list[np.ndarray]], blocks: BlockFiles, recipe: Recipe
) -> Callable[[], dict[str, float]]:
    """Scores on the sampled points of the validation blocks, or of a fixed random share of them."""
    most = max(1, recipe.validation_points // twin.sampler.points) if recipe.validation_points else len(blocks)
    chosen = np.sort(np.random.default_rng(0).permutation(len(blocks))[:most])

    def validate() -> dict[str, float]:
        twin.model.set_weights(weights())
        samples = (blocks.read(chosen[start : start + 64]) for start in range(0, len(chosen), 64))
        confusions = [confusion_matrix(*pair, len(twin.classes)) for pair in twin.label_samples(samples)]
        scores = Scores(np.sum(confusions, 0), twin.classes)
        by_iou = {"val_miou": scores.mean_over_true_classes("iou"), "val_oa": scores.oa}
        return {"val_oa": scores.oa} | by_iou if twin.sampler.labels_objects else by_iou

    return validate


def _reporter(folder: RunFolder) -> Callable[["Progress"], None]:
    from pmfr.plots import history_figure, save_figure

    def report(progress: "Progress") -> None:
        write_csv(folder.history, [list(progress.history[0]), *(list(row.values()) for row in progress.history)])
        save_figure(history_figure(progress.history), folder.curve)

    return report
