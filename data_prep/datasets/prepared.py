"""A prepared set: whole scenes in `scenes.h5`, the paper's blocks beside them, and an index."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from data_prep.block_files import BlockFiles
from data_prep.blocks import BlockSampler
from data_prep.classes import ClassTable
from data_prep.cloud import Cloud, Origin
from data_prep.datasets.dataset import Dataset, Scene
from data_prep.errors import check_version, reading
from data_prep.files import read_json
from data_prep.sampler import Sampler, Samples

FORMAT_VERSION = 1
INDEX = "dataset.json"
SCENES = "scenes.h5"
_SCENES_FOR_DENSITY = 9


class PreparedSet(Dataset):
    has_scenes = True

    def __init__(self, root: Path) -> None:
        self.root = root
        index = read_json(root / INDEX)
        with reading(root / INDEX, "a prepared set's index"):
            check_version(root, "data set", index["format_version"], FORMAT_VERSION)
            self.classes = ClassTable.from_dict(index["classes"])
            self.scenes = [Scene.from_dict(each) for each in index["scenes"]]
            self.checksum, self.description = index["checksum"], index["description"]
            self._sampling, self._stored_key = index["sampling"], index["blocks"]

    def cloud(self, scene: Scene) -> Cloud:
        """The scene in metres and in its file's order, with the user's codes."""
        with reading(self.root / SCENES, "HDF5 scenes"), h5py.File(self.root / SCENES, "r") as file:
            group = file[str(self.scenes.index(scene))]
            rgb = group["rgb"][:] if "rgb" in group else None
            return Cloud(group["xyz"][:], rgb, group["labels"][:], origin=Origin(scene.name))

    def replace_classes(self, classes: ClassTable) -> None:
        if classes.codes != self.classes.codes:  # The stored blocks hold class indices.
            self._stored_key = None
        super().replace_classes(classes)

    def fit_sampler(self, kind: type[Sampler], wishes: dict[str, Any], demands: dict[str, Any]) -> Sampler:
        scenes = self.split("train") or self.scenes
        spread = scenes[:: -(-len(scenes) // _SCENES_FOR_DENSITY)]
        prepared = self._sampling if issubclass(kind, BlockSampler) else {"colour": self._sampling["colour"]}
        given = wishes | prepared | demands
        return kind.fit(map(self.cloud, spread), **{k: v for k, v in given.items() if k in kind.__dataclass_fields__})

    def samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        cloud = self.cloud(scene)
        return sampler.labelled_samples(cloud, self.classes.indices(cloud.require_labels()), scene.split == "train")

    def stored_samples(self, sampler: Sampler, split: str, cache: Path) -> BlockFiles:
        if sampler.storage_key() == self._stored_key:
            return BlockFiles.in_folder(self.root, {scene.name for scene in self.split(split)})
        return super().stored_samples(sampler, split, cache)
