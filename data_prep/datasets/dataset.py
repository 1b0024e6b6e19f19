"""What training and scoring need from a data set, whether it holds scenes or only blocks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.block_files import BlockFiles, write_blocks
from data_prep.classes import ClassTable
from data_prep.files import atomic, digest
from data_prep.progress import tracked
from data_prep.sampler import Sampler, Samples

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Scene:
    name: str
    split: str
    tags: tuple[str, ...]
    points: int

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Scene":
        return cls(stored["name"], stored["split"], tuple(stored["tags"]), stored["points"])


class Dataset(ABC):
    root: Path
    classes: ClassTable
    scenes: list[Scene]
    checksum: str
    description: str
    has_scenes: bool
    holds_objects = False

    @abstractmethod
    def fit_sampler(self, kind: type[Sampler], wishes: dict[str, Any], demands: dict[str, Any]) -> Sampler:
        """A sampler for this set. What the set was prepared with overrides `wishes`, and `demands` override that."""

    @abstractmethod
    def samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        """The scene's samples, with class indices as their values."""

    def model_facts(self) -> dict[str, Any]:
        """What a model that is trained on this set stores about it."""
        return {}

    def replace_classes(self, classes: ClassTable) -> None:
        self.classes, self.checksum = classes, digest([self.checksum, classes.to_dict()])

    def split(self, name: str) -> list[Scene]:
        return [scene for scene in self.scenes if scene.split == name]

    def stored_samples(self, sampler: Sampler, split: str, cache: Path) -> BlockFiles:
        """A split's samples in files that are quick to read at random, cut once and kept under `cache`."""
        folder = cache / digest([self.checksum, sampler.storage_key(), split])
        if not folder.exists():
            with atomic(folder, keep_existing=True) as draft:
                self.write_samples(draft, self.split(split), sampler)
        return BlockFiles.in_folder(folder)

    def write_samples(self, folder: Path, scenes: list[Scene], sampler: Sampler) -> int:
        return write_blocks(
            folder, ((scene.name, self.samples(scene, sampler)) for scene in tracked(scenes, "cutting"))
        )
