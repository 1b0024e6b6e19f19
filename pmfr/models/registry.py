"""Models by name: the paper's, SpanNet, and those that packages add through the entry-point group `pmfr.models`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points

import keras

from data_prep.blocks import BlockSampler
from data_prep.errors import PmfrError
from data_prep.sampler import Sampler
from data_prep.voxels import VoxelSampler
from pmfr import runtime
from pmfr.models import pmfr_net, spannet

GROUP = "pmfr.models"


@dataclass(frozen=True)
class ModelSpec:
    """`build(classes, points, channels, width)` returns a functional model whose last layer is `logits_layer`."""

    build: Callable[..., keras.Model]
    sampler: type[Sampler] = BlockSampler
    xla_on_cpu: bool = True
    """False for a network that TensorFlow runs as fast on a CPU without the wait for compiling it."""
    smallest_batch: int = 1
    """Batch norm over one value for each sample needs two samples."""

    def uses_xla(self) -> bool:
        return self.xla_on_cpu or runtime.start() == "jax" or bool(runtime.gpus())


_BUILT_IN = {name: ModelSpec(partial(pmfr_net.build, variant)) for name, variant in pmfr_net.VARIANTS.items()}
_BUILT_IN["spannet"] = ModelSpec(spannet.build, VoxelSampler, xla_on_cpu=False)


def model_names(labels_objects: bool | None = None) -> list[str]:
    """All of them, or only the classifiers, or only the others."""
    names = [*_BUILT_IN, *sorted(entry_points(group=GROUP).names)]
    return [
        name for name in names if labels_objects is None or find_model(name).sampler.labels_objects == labels_objects
    ]


def find_model(name: str) -> ModelSpec:
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    for entry in entry_points(group=GROUP, name=name):
        spec: ModelSpec = entry.load()
        return spec
    raise PmfrError(f"no model is named {name!r}; there are {', '.join(model_names())}")
