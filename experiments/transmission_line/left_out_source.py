"""A sensor that training never saw: fine-tune without one source's objects, and score on all of them."""

from dataclasses import replace

from data_prep.progress import log
from experiments.command import script
from experiments.study import Study
from experiments.table import Number, Row
from experiments.transmission_line.shared import NORMS, FineTuning, ModelNet, ObjectData

ROWS = [("pointnet2-bn", 24), ("pointnet2-gn", 2)]


def main(study: Study, modelnet: ModelNet = None, source: str = "ahn") -> None:
    tuning = FineTuning.of(study, modelnet)
    if not any(source in scene.tags for scene in tuning.study.data.dataset.scenes):
        log.info("no source is left out: no object has the tag %r, and --source names another", source)
        return
    study = replace(study, data=replace(ObjectData.like(study.data), left_out=source))
    results = study.results([tuning.run(*row) for row in ROWS])
    names = results[0].classes.names
    rows: list[Row] = []
    for (model, size), result in zip(ROWS, results, strict=True):
        recalls = [result.of_class("recall", index, source) for index in range(len(names))]
        rows.append([NORMS[model], Number(size, digits=0), result.mean("oa"), result.mean("oa", source), *recalls])
    columns = ["Norm", "Batch", "Accuracy, seen sources", f"Accuracy, {source}", *(f"Recall, {name}" for name in names)]
    note = f"In per cent, after pre-training on {tuning.modelnet.description}. Recalls are on {source}."
    study.table(f"Left-out source. Fine-tuned without {source}", columns, rows, note)


if __name__ == "__main__":
    script(main)
