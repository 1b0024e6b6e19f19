"""The data that a script runs on: the user's, in whatever form it is distributed, or else simulated."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from data_prep.classes import OCS, S3DIS, ClassTable, read_classes
from data_prep.datasets import is_dataset, open_dataset
from data_prep.datasets.dataset import Dataset
from data_prep.datasets.prepare import prepare
from data_prep.datasets.sources import ReadOptions
from data_prep.datasets.splits import s3dis_area
from data_prep.errors import PmfrError
from data_prep.fields import UnnamedColumnsError
from data_prep.files import digest, file_hash
from data_prep.progress import log
from data_prep.simulate.scenes import SINGLE_ARM_POINTS, TABLE_1, describe_simulation, simulate_scenes
from experiments.recorded import RecordedSet, record_set

SIMULATION_SEED = 1
TEST_SEED = {"short": 2022}
"""Three test scenes cannot tell networks apart, so this preset scores fifteen from a seed kept for the purpose."""
SIMULATED_DENSITY = {"demo": 0.1, "short": 0.1, "paper": 1.0}
OCS_COLUMNS = "x,y,z,r,g,b,intensity,label"
WHERE_TO_GET_S3DIS = (
    "this table needs S3DIS, which may not be redistributed. Request it from Stanford "
    "(http://buildingparser.stanford.edu/dataset.html), or take PointNet's indoor3d_sem_seg_hdf5_data, "
    "and pass its folder with --data; see docs/data.md"
)


@dataclass(frozen=True)
class Data:
    """Nothing is simulated or prepared until `dataset` is first used, and then only once for each `work` folder.

    With a `recorded` folder, the data is real: a record of it is left there, which stands in when there is no `path`.
    """

    path: Path | None
    preset: str
    work: Path
    classes: str | None = None
    split: str | None = None
    options: ReadOptions = ReadOptions()  # noqa: RUF009 - frozen
    recorded: Path | None = None

    @property
    def name(self) -> str:
        return "scenes"

    @property
    def simulated(self) -> bool:
        return not (self.path or self.recorded)

    @property
    def description(self) -> str:
        if self.simulated:
            return describe_simulation(SIMULATION_SEED, SIMULATED_DENSITY[self.preset], TEST_SEED.get(self.preset))
        return self.dataset.description

    @property
    def identity(self) -> str:
        """Simulated scenes follow from their description, so their records are found without making them again."""
        return self.description if self.simulated else self.dataset.checksum

    @property
    def has_scenes(self) -> bool:
        return self.simulated or self.dataset.has_scenes

    @property
    def training_points(self) -> float:
        if self.simulated:
            scenes = TABLE_1["train"][0] + 1.6 * TABLE_1["train"][1]
            return SIMULATED_DENSITY[self.preset] * SINGLE_ARM_POINTS * scenes
        return sum(scene.points for scene in self.dataset.split("train"))

    @cached_property
    def dataset(self) -> Dataset:
        record = self.recorded and self.recorded / f"data-{self.name}.json"
        if record and not self.path:
            return RecordedSet(record)
        dataset = self._open()
        if record:
            record_set(record, dataset)
        return dataset

    def stamps(self, scans: Path) -> list[tuple[str, int, int]]:
        """What tells that a folder's files have changed."""
        files = [each for each in sorted(scans.rglob("*")) if each.is_file() and not self._is_ours(each, scans)]
        return [(str(each.relative_to(scans)), each.stat().st_size, each.stat().st_mtime_ns) for each in files]

    def _open(self) -> Dataset:
        classes = read_classes(self.classes) if self.classes else None
        if self.path is None:
            return self._simulated()
        if not self.path.is_dir():
            raise PmfrError(f"{self.path}: no such folder")
        is_stored = is_dataset(self.path)
        dataset = open_dataset(self.path, classes, self.split) if is_stored else self._prepared(self.path, classes)
        _name_usual_classes(dataset)
        return dataset

    def _simulated(self) -> Dataset:
        log.info("no --data, so this runs on %s", self.description)
        scans = self.work / f"scans-{digest(self.description)}"
        if not scans.exists():
            simulate_scenes(
                scans, SIMULATION_SEED, SIMULATED_DENSITY[self.preset], test_seed=TEST_SEED.get(self.preset)
            )
        return self._prepared(scans, None)

    def _prepared(self, scans: Path, classes: ClassTable | None) -> Dataset:
        stamps = self.stamps(scans)
        split = file_hash(Path(self.split)) if self.split and Path(self.split).is_file() else self.split
        out = self.work / f"data-{digest([stamps, classes and classes.to_dict(), split, vars(self.options)])}"
        if out.exists():
            return open_dataset(out)
        try:
            return prepare([scans], out, classes=classes, split=self.split, options=self.options, blocks=False)
        except UnnamedColumnsError as error:
            if error.columns != len(OCS_COLUMNS.split(",")):
                raise
            log.info("the files have 8 columns and no header: reading them as the OCS set's %s", OCS_COLUMNS)
            options = ReadOptions(self.options.label_field, OCS_COLUMNS)
            return prepare([scans], out, classes=classes, split=self.split, options=options, blocks=False)

    def _is_ours(self, file: Path, scans: Path) -> bool:
        return scans.resolve() in self.work.resolve().parents and self.work.resolve() in file.resolve().parents


def _name_usual_classes(dataset: Dataset) -> None:
    """The papers' sets come with bare codes. Nearly all of the usual ones, and no other, are taken to be those."""
    codes = set(dataset.classes.codes)
    name, usual = ("S3DIS", S3DIS) if all(s3dis_area(scene.name) for scene in dataset.scenes) else ("OCS", OCS)
    if dataset.classes == ClassTable.from_codes(codes) and codes <= set(usual.codes) and len(codes) >= len(usual) - 2:
        dataset.replace_classes(usual)
        listing = ", ".join(f"{code} {each}" for code, each in enumerate(usual.names))
        log.info("taking the codes to be %s's (%s); --classes overrides that", name, listing)
