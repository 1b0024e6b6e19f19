"""What a `.keras` file says about itself. Reading it needs no Keras, and runs nothing that the file names."""

import json
import zipfile
from pathlib import Path
from typing import Any

from data_prep.classes import ClassTable
from data_prep.errors import PmfrError, check_version, reading

FORMAT_VERSION = 1
MODEL = "model.keras"
PACKAGED = Path(__file__).with_name("catenary.keras")


class ModelFile:
    def __init__(self, model: str | Path | None, labels_objects: bool | None = False) -> None:
        """`labels_objects` says whether a classifier or a segmenter is wanted, and None that either will do."""
        if model is None or (str(model) == "packaged" and not Path(model).exists()):
            model = PACKAGED
        self.path = Path(model, MODEL) if Path(model).is_dir() else Path(model)
        if not self.path.is_file():
            raise PmfrError(f"{self.path}: no such model")
        with reading(self.path, "a pmfr model"), zipfile.ZipFile(self.path) as archive:
            stored = json.loads(archive.read("config.json"))
            if stored.get("registered_name") != "pmfr>Network":
                raise PmfrError(f"{self.path}: is a Keras model that pmfr did not save")
            self.config: dict[str, Any] = stored["config"]
            check_version(self.path, "model", self.config["format_version"], FORMAT_VERSION)
            if not self.config["metadata"]:
                raise PmfrError(f"{self.path}: has no classes or block recipe, as `pmfr train` did not make it")
            self.metadata: dict[str, Any] = self.config["metadata"]
            self.classes = ClassTable.from_dict(self.metadata["classes"])
        if labels_objects is not None:
            check_task(self.path, self.metadata.get("labels_objects", False), labels_objects)


def check_task(model: object, labels_objects: bool, wanted: bool) -> None:
    if labels_objects and not wanted:
        raise PmfrError(f"{model}: gives one class to a whole object; use it with `pmfr classify`")
    if wanted and not labels_objects:
        raise PmfrError(f"{model}: labels each point, and `pmfr classify` needs a classifier such as pointnet2-gn")


def model_name(model: str | None, init: str | Path | None) -> str:
    """Which network a training run is of: the one named, the one fine-tuned, or PMFR-Net."""
    return model or (ModelFile(init).config["model"] if init else "pmfr")
