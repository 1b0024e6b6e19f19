"""The data and the runs that this paper's tables share."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import quote

import typer

from data_prep.datasets.dataset import Dataset
from data_prep.datasets.modelnet import is_modelnet
from data_prep.datasets.objects import ObjectSet
from data_prep.errors import PmfrError
from data_prep.files import digest
from experiments.data import Data
from experiments.records import UNSEEN, Result
from experiments.runs import Run
from experiments.study import Study
from experiments.table import Number
from experiments.transmission_line.real_objects import VERSION, build_objects

NETWORKS = {
    "pointnet-classifier": "PointNet",
    "pointnet2-ssg": "PointNet++",
    "pointnet2-bn": "Proposed, batch norm",
    "pointnet2-gn": "Proposed, group norm",
}
NORMS = {"pointnet2-bn": "Batch", "pointnet2-gn": "Group"}
ACCURACIES = ["Accuracy", "Accuracy, unseen source"]
ModelNet = Annotated[Path | None, typer.Option(metavar="DIR", help="For pre-training; by default DATA/modelnet*.")]


@dataclass(frozen=True)
class _RealData(Data):
    @classmethod
    @lru_cache(maxsize=4)
    def like(cls, data: Data) -> Self:
        """Scripts that run one after another get the same one, and so read its files once."""
        return cls(**{each.name: getattr(data, each.name) for each in fields(Data)})

    @property
    def simulated(self) -> bool:
        return False

    def _folder(self) -> Path:
        if not self.path:
            raise PmfrError("this paper's tables need real objects; pass --data, as docs/classifying.md describes")
        if self.classes:
            raise PmfrError("objects take their classes from their folders; leave out --classes")
        return self.path


@dataclass(frozen=True)
class ModelNetData(_RealData):
    @property
    def name(self) -> str:
        return "modelnet"

    def _open(self) -> Dataset:
        root = self._folder()
        found = [each for each in [root, *sorted(root.glob("modelnet*"), reverse=True)] if is_modelnet(each)]
        if not found:
            raise PmfrError(f"{root}: is not ModelNet and holds no modelnet* folder; name ModelNet's with --modelnet")
        return ObjectSet(found[0])


@dataclass(frozen=True)
class ObjectData(_RealData):
    """The public scans, from which the objects are cut, or a folder of the user's own objects."""

    left_out: str | None = None
    """A tag, whose objects are then all unseen test objects."""

    @property
    def name(self) -> str:
        return "objects" + (f"-without-{quote(self.left_out, safe='')}" if self.left_out else "")

    def _open(self) -> Dataset:
        objects = self._objects()
        if self.left_out:
            objects.scenes = [
                replace(scene, split="test", tags=(*scene.tags, UNSEEN)) if self.left_out in scene.tags else scene
                for scene in objects.scenes
            ]
            objects.checksum = digest([objects.checksum, self.left_out])
        return objects

    def _objects(self) -> ObjectSet:
        root = self._folder()
        if not ((root / "towers").is_dir() and (root / "urban").is_dir()):
            return ObjectSet(root, columns=self.options.columns, split=self.split)
        if self.split:
            raise PmfrError(f"{root}: the objects that are cut from it have their own split; leave out --split")
        if not (out := self.work / f"objects-{digest([VERSION, self.stamps(root)])}").exists():
            build_objects(root, out)
        objects = ObjectSet(out)
        objects.description = f"real objects cut from public scans (set {VERSION})"
        return objects


@dataclass(frozen=True)
class FineTuning:
    """A study on the objects, and the data that its networks are pre-trained on."""

    study: Study
    modelnet: ModelNetData

    @classmethod
    def of(cls, study: Study, modelnet: Path | None) -> "FineTuning":
        if study.changes.get("batch_size") or study.protocol != "standard":
            raise PmfrError("these tables set their own batch sizes, and have one protocol; leave those options out")
        source = ModelNetData.like(replace(study.data, path=modelnet.absolute()) if modelnet else study.data)
        return cls(replace(study, data=ObjectData.like(study.data)), source)

    def run(self, model: str, batch_size: int = 24, pretrained: bool = True) -> Run:
        source = self.modelnet if pretrained else None
        return Run(model, recipe={"batch_size": batch_size}, stage="fine-tuning", pretrained_on=source)

    @property
    def note(self) -> str:
        return (
            f"Accuracy is in per cent, after one pre-training of each network on {self.modelnet.description}. "
            "Published values are from the paper's own objects, after ModelNet40; those that we lack are empty."
        )


def accuracies(result: Result) -> list[Number]:
    has_unseen = any(UNSEEN in scene["tags"] for scene in result.records[0]["scenes"])
    return [result.mean("oa"), result.mean("oa", UNSEEN) if has_unseen else Number(None)]
