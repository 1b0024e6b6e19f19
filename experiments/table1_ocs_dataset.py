"""Table 1: the scenes and points of the OCS set, by split and kind of scene."""

from experiments.command import script
from experiments.published import published
from experiments.runner import Listed
from experiments.study import Study
from experiments.table import Number

SPLITS = {"all": "All", "train": "Training", "val": "Validation", "test": "Testing"}


def main(study: Study) -> None:
    if study.dry_run:
        raise Listed
    dataset = study.data.dataset
    kinds = [kind for kind in ("single-arm", "double-arm") if any(kind in scene.tags for scene in dataset.scenes)]
    kinds += ["untagged"] * any(not set(kinds) & set(scene.tags) for scene in dataset.scenes)
    rows: list[list[str | Number]] = [["Scenes"], ["Points"], ["Scenes, published"], ["Points, published"]]
    for split in SPLITS:
        for kind in kinds:
            own = [
                s
                for s in dataset.scenes
                if split in ("all", s.split) and {kind} == (set(s.tags) & set(kinds) or {"untagged"})
            ]
            paper = published("table1", split, kind)
            values = len(own), sum(scene.points for scene in own), paper.get("scenes"), paper.get("points")
            for row, value in zip(rows, values, strict=True):
                row.append(Number(value, digits=0))
    note = "" if dataset.has_scenes else "This set has only blocks, so points are those of its blocks."
    study.table(
        "Table 1. The OCS data set", ["Count", *(f"{name}, {k}" for name in SPLITS.values() for k in kinds)], rows, note
    )


if __name__ == "__main__":
    script(main)
