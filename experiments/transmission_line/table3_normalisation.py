"""Table 3: batch norm against group norm, and the control that the paper lacks: no pre-training."""

from experiments.command import script
from experiments.published import published
from experiments.study import Study
from experiments.table import Number, Row
from experiments.transmission_line.shared import ACCURACIES, NORMS, FineTuning, ModelNet, accuracies

ROWS = [(model, size, start) for start in (True, False) for model, size in [("pointnet2-bn", 24), ("pointnet2-gn", 2)]]


def main(study: Study, modelnet: ModelNet = None) -> None:
    tuning = FineTuning.of(study, modelnet)
    results = tuning.study.results([tuning.run(*row) for row in ROWS])
    rows: list[Row] = []
    for (model, size, pretrained), result in zip(ROWS, results, strict=True):
        paper = published("transmission_accuracy", "table3", model, str(size)) if pretrained else {}
        setting: Row = [NORMS[model], Number(size, digits=0), "yes" if pretrained else "no"]
        rows.append([*setting, *accuracies(result), Number(paper.get("oa"), digits=1)])
    columns = ["Norm", "Batch", "Pre-trained", *ACCURACIES, "Published, Accuracy"]
    tuning.study.table("Table 3. Batch and group normalisation", columns, rows, tuning.note)


if __name__ == "__main__":
    script(main)
