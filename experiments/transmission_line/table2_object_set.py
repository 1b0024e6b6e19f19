"""Table 2: the objects of each class, by split and by source."""

from dataclasses import replace

from data_prep.datasets.dataset import SPLITS
from experiments.command import script
from experiments.published import published
from experiments.records import UNSEEN
from experiments.runner import Listed
from experiments.study import Study
from experiments.table import Number, Row
from experiments.transmission_line.shared import ObjectData

NOTE = "Objects of the unseen source are only tested, and count in no other column. The paper gives us only its total."


def main(study: Study) -> None:
    if study.dry_run:
        raise Listed
    study = replace(study, data=ObjectData.like(study.data))
    names, scenes = study.data.dataset.classes.names, study.data.dataset.scenes
    seen = [scene for scene in scenes if UNSEEN not in scene.tags]
    groups = {"All": seen}
    for split, heading in zip(SPLITS, ("Training", "Validation", "Testing"), strict=True):
        groups[heading] = [scene for scene in seen if scene.split == split]
    for source in sorted({tag for scene in seen for tag in scene.tags[1:]}):
        groups[f"Source, {source}"] = [scene for scene in seen if source in scene.tags[1:]]
    groups["Unseen source"] = [scene for scene in scenes if UNSEEN in scene.tags]
    rows: list[Row] = []
    for name in [*names, "total"]:
        counts = [sum(name in ("total", scene.tags[0]) for scene in group) for group in groups.values()]
        paper = published("transmission_objects", name).get("objects")
        rows.append([name, *(Number(count, digits=0) for count in [*counts, paper])])
    study.table("Table 2. The object set", ["Class", *groups, "Published"], rows, NOTE)


if __name__ == "__main__":
    script(main)
