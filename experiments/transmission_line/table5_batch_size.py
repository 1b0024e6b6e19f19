"""Table 5: batch and group norm at batch sizes 2, 4 and 8, with Table 4's 24 beside them."""

from experiments.command import script
from experiments.published import published
from experiments.study import Study
from experiments.table import Number, Row
from experiments.transmission_line.shared import ACCURACIES, NORMS, FineTuning, ModelNet, accuracies

ROWS = [(model, size) for model in NORMS for size in (2, 4, 8, 24)]


def main(study: Study, modelnet: ModelNet = None) -> None:
    tuning = FineTuning.of(study, modelnet)
    results = dict(zip(ROWS, tuning.study.results([tuning.run(*row) for row in ROWS]), strict=True))
    rows: list[Row] = []
    for (model, size), result in results.items():
        paper = published("transmission_accuracy", "table5", model, str(size))
        rows.append([NORMS[model], Number(size, digits=0), *accuracies(result), Number(paper.get("oa"), digits=1)])
    columns = ["Norm", "Batch", *ACCURACIES, "Published, Accuracy"]
    tuning.study.table("Table 5. Batch sizes", columns, rows, tuning.note)

    from experiments.curve_figure import curve_figure

    panels = {
        f"{name} norm": {f"batch {size}": result for (own, size), result in results.items() if own == model}
        for model, name in NORMS.items()
    }
    tuning.study.figure(curve_figure(panels, "accuracy"), "Learning curves of fine-tuning, one line a seed", "_curves")


if __name__ == "__main__":
    script(main)
