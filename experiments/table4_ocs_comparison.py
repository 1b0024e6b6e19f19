"""Table 4 and Figure 9: five networks on the OCS set."""

from experiments.command import script
from experiments.comparison import FIVE_NETWORKS, PUBLISHED_NOTE, cells, headings, score_columns
from experiments.published import published
from experiments.runs import Run
from experiments.scene_figure import scene_figure
from experiments.study import Study
from experiments.table import Number, embolden_best

METRICS = ("oa", "precision", "recall", "miou", "f1", "hours")


def main(study: Study) -> None:
    results = study.results([Run(model) for model in FIVE_NETWORKS])
    rows: list[list[str | Number]] = []
    for (model, name), result in zip(FIVE_NETWORKS.items(), results, strict=True):
        for kind in [*result.scene_kinds, None]:
            numbers = cells(result, published("table4", model, kind or "average"), METRICS, kind)
            for number in numbers:
                number.underlined = kind is None
            rows.append([name, kind or "average", *numbers])
    embolden_best([row for row in rows if row[1] == "average"], score_columns(2, METRICS))
    note = f"{PUBLISHED_NOTE} Our averages pool the points of all test scenes."
    study.table("Table 4. Five networks compared", ["Method", "Scenes", *headings(METRICS)], rows, note)
    scene_figure(study, 9, dict(zip(FIVE_NETWORKS.values(), results, strict=True)))


if __name__ == "__main__":
    script(main)
