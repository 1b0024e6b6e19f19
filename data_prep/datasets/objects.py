"""A set of whole objects: a folder with one subfolder for each class, or ModelNet."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from data_prep.classes import ClassTable, class_key
from data_prep.datasets.dataset import Dataset, Scene
from data_prep.datasets.modelnet import is_modelnet, read_modelnet
from data_prep.datasets.sources import find_files
from data_prep.datasets.splits import Splitter, describe_splits, split_named
from data_prep.errors import PmfrError
from data_prep.files import digest
from data_prep.objects import ObjectSampler, object_points, read_object
from data_prep.progress import log, tracked
from data_prep.sampler import Sampler, Samples

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.1
FEWEST_FOR_VALIDATION = 200
"""With fewer training objects, a tenth of them would pick the best epoch by luck."""


class ObjectSet(Dataset):
    """Each object is a scene, whose first tag is its class. All are held in memory, at a few thousand points each."""

    has_scenes = holds_objects = True

    def __init__(self, root: Path, up: str = "z", columns: str | None = None, split: str | None = None) -> None:
        if not root.is_dir():
            raise PmfrError(f"{root}: no such folder")
        self.root, self.scenes, self._aligned = root, [], is_modelnet(root)
        self._objects: dict[str, np.ndarray] = {}
        self._lots: dict[str, float] = {}
        self._test_is_drawn = False
        if self._aligned:
            for listed_in, name, cloud in read_modelnet(root):
                self._add(Scene(cloud.origin.name, listed_in, (), len(cloud)), name, object_points(cloud, "y"))
        else:
            self._read_folders(up, columns, Splitter(root, split))
        if not self.split("val") and len(self.split("train")) >= FEWEST_FOR_VALIDATION:
            self._hold_out("val", TEST_SHARE, TEST_SHARE + VALIDATION_SHARE)
        spellings = {class_key(scene.tags[0]): scene.tags[0] for scene in self.scenes}
        self.classes = ClassTable.from_names(spellings[key] for key in sorted(spellings))
        self.description = f"ModelNet{len(self.classes)}" if self._aligned else root.resolve().name
        contents = [[asdict(scene), self._lots[scene.name]] for scene in self.scenes]
        self.checksum = digest([contents, self.classes.names])
        splits = describe_splits((scene.split, ()) for scene in self.scenes)
        log.info("%s: objects: %s; classes: %s", root, splits, ", ".join(self.classes.names))

    def points(self, scene: Scene) -> np.ndarray:
        return self._objects[scene.name]

    def label(self, scene: Scene) -> int:
        return self.classes.code_named(scene.tags[0]) or 0

    def marks(self, scene: Scene) -> set[str]:
        """What a model keeps of an object that it has seen: its shape and, where the split is drawn, its name too."""
        by_name = [digest(PurePosixPath(scene.name).with_suffix("").as_posix())] if self._test_is_drawn else []
        return {digest(self._lots[scene.name]), *by_name}

    def model_facts(self) -> dict[str, Any]:
        seen = {mark for scene in self.scenes if scene.split != "test" for mark in self.marks(scene)}
        return {"labels_objects": True, "seen": sorted(seen)}

    def fit_sampler(self, kind: type[Sampler], wishes: dict[str, Any], demands: dict[str, Any]) -> Sampler:
        assert issubclass(kind, ObjectSampler)
        if len(self.classes) < 2:
            raise PmfrError(f"{self.root}: has only the class {self.classes.names[0]}; a classifier needs two or more")
        return kind.fit([], points=(wishes | demands)["points"], aligned=self._aligned)

    def samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        assert isinstance(sampler, ObjectSampler)
        yield sampler.sample(self.points(scene), self.label(scene))

    def _add(self, scene: Scene, class_name: str, points: np.ndarray) -> None:
        self.scenes.append(replace(scene, tags=(class_name, *scene.tags)))
        self._objects[scene.name], self._lots[scene.name] = points, _lot(points)

    def _read_folders(self, up: str, columns: str | None, splitter: Splitter) -> None:
        beside = {folder.name for folder in self.root.iterdir() if is_modelnet(folder)}
        files = [found for found in find_files([self.root]) if not beside & set(found.folders[:1])]
        stems, listed_as, self._test_is_drawn = Counter(found.name for found in files), [], not splitter.has_manifest
        for found in tracked(files, "reading"):
            class_name = next((folder for folder in found.folders if not split_named(folder)), None)
            if class_name is None:
                raise PmfrError(
                    f"{found.path}: is in no class's folder; expected one subfolder for each class, "
                    "with another name than train, val or test"
                )
            name, folders = found.path.relative_to(self.root).as_posix(), (self.root.resolve().name, *found.folders)
            if splitter.lists(found.name) and stems[found.name] > 1:
                raise PmfrError(f"{self.root}: several files are named {found.name}; list them by path, as in {name}")
            listed_as.append(name if splitter.lists(name) else found.name)
            self._test_is_drawn &= not any(map(split_named, folders))
            points, count = read_object(found.path, up, columns)
            self._add(Scene(name, *splitter.place(listed_as[-1], folders), count), class_name, points)
        splitter.check(listed_as)
        if self._test_is_drawn:
            self._hold_out("test", 0, TEST_SHARE)
        first_of_shape: dict[float, Scene] = {}
        for scene in self.scenes:
            if (twin := first_of_shape.setdefault(self._lots[scene.name], scene)).split != scene.split:
                raise PmfrError(f"{self.root}: {twin.name} and {scene.name} are one object in two splits")

    def _hold_out(self, split: str, low: float, high: float) -> None:
        """Move the training objects whose lots are in a range, unless that would leave their class with none."""
        drawn = {scene for scene in self.split("train") if low <= self._lots[scene.name] < high}
        left = {class_key(scene.tags[0]) for scene in self.split("train") if scene not in drawn}
        moved = {scene for scene in drawn if class_key(scene.tags[0]) in left}
        self.scenes = [replace(scene, split=split) if scene in moved else scene for scene in self.scenes]


def _lot(points: np.ndarray) -> float:
    """A number from 0 to 1 that follows from the shape, so that copies share a split."""
    return int(hashlib.sha256(points.round(4).tobytes()).hexdigest()[:12], 16) / 16**12
