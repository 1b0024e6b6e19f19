"""Table 4: accuracy, size and speed against PointNet and PointNet++, at batch 24."""

from statistics import median

from experiments.command import script
from experiments.published import published
from experiments.study import Study, machine
from experiments.table import Number, embolden_best
from experiments.transmission_line.shared import ACCURACIES, NETWORKS, FineTuning, ModelNet, accuracies

COLUMNS = ["Network", *ACCURACIES, "Weights", "Objects, a second", "Published, Accuracy"]


def main(study: Study, modelnet: ModelNet = None) -> None:
    tuning = FineTuning.of(study, modelnet)
    runs = [tuning.run(model) for model in NETWORKS]
    results, pace = tuning.study.results(runs), tuning.study.pace(runs)
    rows: list[list[str | Number]] = []
    for (model, name), result in zip(NETWORKS.items(), results, strict=True):
        costs = [Number(result.records[0]["parameters"], digits=0), Number(median(pace["predict"][model]), digits=0)]
        paper = published("transmission_accuracy", "table4", model, "24")
        rows.append([name, *accuracies(result), *costs, Number(paper.get("oa"), digits=1)])
    embolden_best(rows, (1, 2, 4))
    note = f"{tuning.note} Speed includes sampling and grouping, side by side on {machine(pace)}."
    tuning.study.table("Table 4. Four classifiers on the objects", COLUMNS, rows, note)


if __name__ == "__main__":
    script(main)
