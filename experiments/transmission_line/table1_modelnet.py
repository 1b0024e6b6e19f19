"""Table 1: the four classifiers on ModelNet. These runs are the pre-training of the other tables."""

from dataclasses import replace

from experiments.command import script
from experiments.published import published
from experiments.runs import Run
from experiments.study import Study
from experiments.table import Number, embolden_best
from experiments.transmission_line.shared import NETWORKS, ModelNetData

COLUMNS = ["Network", "Accuracy", "By class", "Published, Accuracy", "Published, By class"]
NOTE = "In per cent, on the test list. Published values are on ModelNet40; those that we lack are empty."


def main(study: Study) -> None:
    study = replace(study, data=ModelNetData.like(study.data), seeds=1, searches=False)
    results = study.results([Run(model, stage="pre-training") for model in NETWORKS])
    rows: list[list[str | Number]] = []
    for (model, name), result in zip(NETWORKS.items(), results, strict=True):
        paper = published("transmission_modelnet", model)
        ours = [result.mean("oa"), Number.over_seeds(scores.class_accuracy for scores in result.scores())]
        rows.append([name, *ours, Number(paper.get("oa"), digits=1), Number(paper.get("by_class"), digits=1)])
    embolden_best(rows, (1, 2))
    study.table(f"Table 1. Classification on {study.data.description}", COLUMNS, rows, NOTE)

    from experiments.curve_figure import curve_figure

    curves = {study.data.description: dict(zip(NETWORKS.values(), results, strict=True))}
    study.figure(curve_figure(curves, "accuracy"), "Learning curves of pre-training", "_curves")


if __name__ == "__main__":
    script(main)
