"""Table 2: the rooms of S3DIS, by area and split."""

from collections import Counter

from data_prep.datasets.splits import s3dis_area
from data_prep.errors import PmfrError
from experiments.command import script
from experiments.data import WHERE_TO_GET_S3DIS
from experiments.published import published
from experiments.runner import Listed
from experiments.study import Study
from experiments.table import Number

PARTS = {f"Area {area}": f"Area {area}" for area in range(1, 7)} | {
    "train": "Training",
    "val": "Validation",
    "test": "Testing",
}


def main(study: Study) -> None:
    if study.data.simulated:
        raise PmfrError(WHERE_TO_GET_S3DIS)
    if study.dry_run:
        raise Listed
    rooms = {scene.name.partition("#")[0]: scene.split for scene in study.data.dataset.scenes}
    counts = Counter(f"Area {s3dis_area(name)}" for name in rooms) + Counter(rooms.values())
    rows: list[list[str | Number]] = [
        ["Rooms", *(Number(counts[part], digits=0) for part in PARTS)],
        ["Rooms, published", *(Number(published("table2", part)["rooms"], digits=0) for part in PARTS)],
    ]
    study.table("Table 2. The rooms of S3DIS", ["Count", *PARTS.values()], rows)


if __name__ == "__main__":
    script(main)
