"""One contender of the benchmark, in a process of its own. It speaks the protocol of tests/reference/timed.py."""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from data_prep import read_cloud
from data_prep.blocks import BlockSampler
from data_prep.classes import OCS
from data_prep.datasets import open_dataset
from data_prep.simulate.scenes import simulate_scene
from pmfr import runtime
from pmfr.inference import Segmenter
from pmfr.training.batches import Batches
from pmfr.training.presets import PAPER, recipe_for
from pmfr.training.run import compiled_network

Tasks = dict[str, Callable[[], object]]


def network(name: str, precision: str, blocks: str, points: str) -> Tasks:
    """A step and a prediction as the commands make them, on simulated blocks. Neighbour search counts."""
    runtime.start()
    from pmfr.models import find_model

    sampler, scene = find_model(name).sampler(points=int(points)), simulate_scene(7, 0, False)[0]
    data, labels = map(
        np.concatenate, zip(*sampler.labelled_samples(scene, scene.require_labels(), False), strict=True)
    )
    chosen = np.random.default_rng(0).integers(len(data), size=int(blocks))
    samples, weights = (
        (data[chosen], labels[chosen].astype(np.int32) % len(OCS)),
        np.ones(labels[chosen].shape, np.float32),
    )
    metadata = {"classes": OCS.to_dict(), "sampler": asdict(sampler)}
    config = {"model": name, "classes": len(OCS), "points": sampler.points, "channels": sampler.channels}
    model = compiled_network(config | {"metadata": metadata}, replace(PAPER, precision=precision), 1000)
    segmenter = Segmenter(model)
    return {
        "train": lambda: model.train_on_batch(*sampler.batch(samples), weights),
        "predict": lambda: list(segmenter.label_samples([samples])),
    }


def products(precision: str, blocks: str, points: str) -> Tasks:
    """PMFR-Net's matrix products and nothing else, each through the backend's own kernel."""
    with runtime.precision(precision):
        from keras import ops, random

        import pmfr
        from pmfr.layers import Unit

        model, rows = pmfr.build_model("pmfr", points=int(points)), int(blocks) * int(points)
    refinement = model.get_layer("refinement")
    units = [each for each in model.layers if isinstance(each, Unit)] + [*refinement.branches, refinement.fuse]
    operands = []
    for unit in units:
        pooled = model.get_layer("pooled").output.shape[-1] if unit.name == "unit7" else 0  # Once a block, so free.
        inputs = unit.size * unit.kernel.shape[1] - pooled
        shapes = (rows, inputs), (inputs, unit.width), (rows, unit.width), (unit.width, inputs), (inputs, rows)
        operands.append([ops.cast(random.normal(shape), unit.compute_dtype) for shape in shapes])

    def multiply(pairs: list[tuple[int, int]]) -> None:
        for each in operands:
            for left, right in pairs:
                ops.convert_to_numpy(ops.matmul(each[left], each[right])[0])

    return {"train": lambda: multiply([(0, 1), (2, 3), (4, 2)]), "predict": lambda: multiply([(0, 1)])}


def pipeline(data: str, blocks: str) -> Tasks:
    """Making one training batch from a prepared set, augmentation included."""
    dataset, steps = open_dataset(data), iter(range(sys.maxsize))
    sampler = dataset.fit_sampler(BlockSampler, {}, {})
    stored = dataset.stored_samples(sampler, "train", Path(data))
    batches = Batches(stored, sampler, len(dataset.classes), recipe_for("short", batch_size=int(blocks)), seed=1)
    return {"train": lambda: batches(next(steps))}


def labelling(scan: str) -> Tasks:
    """The packaged model, from an array to labels."""
    segmenter, cloud = Segmenter.load(None), read_cloud(scan)
    return {"predict": lambda: segmenter.predict(cloud)}


def main(kind: str, *arguments: str) -> None:
    makers: dict[str, Callable[..., Tasks]] = {each.__name__: each for each in (network, products, pipeline, labelling)}
    tasks = makers[kind](*arguments)
    for task in sys.stdin:
        started = time.perf_counter()
        tasks[task.strip()]()
        print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
