"""What is known about a data set without its points, so that tables can be made again where the data is not."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from data_prep.classes import ClassTable
from data_prep.datasets.dataset import Dataset, Scene
from data_prep.errors import PmfrError
from data_prep.files import write_json
from data_prep.sampler import Sampler, Samples
from experiments.records import FORMAT_VERSION, NotRecorded, read_record


def record_set(path: Path, dataset: Dataset) -> None:
    facts = {name: getattr(dataset, name) for name in ("description", "checksum", "has_scenes")}
    facts |= {"classes": dataset.classes.to_dict(), "scenes": list(map(asdict, dataset.scenes))}
    write_json(path, {"format_version": FORMAT_VERSION} | facts)


class RecordedSet(Dataset):
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise NotRecorded
        stored = read_record(path)
        self.root, self.classes = path, ClassTable.from_dict(stored["classes"])
        self.description, self.checksum, self.has_scenes = (
            stored[k] for k in ("description", "checksum", "has_scenes")
        )
        self.scenes = [Scene.from_dict(each) for each in stored["scenes"]]

    def fit_sampler(self, kind: type[Sampler], wishes: dict[str, Any], demands: dict[str, Any]) -> Sampler:
        raise self._absent()

    def samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        raise self._absent()

    def _absent(self) -> PmfrError:
        return PmfrError(f"{self.description}: only its record is here, and training needs its points")
