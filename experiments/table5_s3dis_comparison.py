"""Table 5: five networks on S3DIS."""

from data_prep.errors import PmfrError
from experiments.command import script
from experiments.comparison import FIVE_NETWORKS, PUBLISHED_NOTE, cells, headings, score_columns
from experiments.data import WHERE_TO_GET_S3DIS
from experiments.published import published
from experiments.runs import Run
from experiments.study import Study
from experiments.table import Number, embolden_best

METRICS = ("precision", "recall", "f1", "oa", "miou", "hours")


def main(study: Study) -> None:
    if study.data.simulated:
        raise PmfrError(WHERE_TO_GET_S3DIS)
    results = study.results([run_on_s3dis(study, model) for model in FIVE_NETWORKS])
    rows: list[list[str | Number]] = [
        [name, *cells(result, published("table5", model), METRICS)]
        for (model, name), result in zip(FIVE_NETWORKS.items(), results, strict=True)
    ]
    embolden_best(rows, score_columns(1, METRICS))
    study.table("Table 5. Five networks on S3DIS", ["Method", *headings(METRICS)], rows, PUBLISHED_NOTE)


def run_on_s3dis(study: Study, model: str) -> Run:
    return Run(model, recipe={"epochs": 32} if (model, study.data.preset) == ("pointnet2", "paper") else {})


if __name__ == "__main__":
    script(main)
