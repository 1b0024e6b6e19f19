"""What the tables that compare networks share."""

from collections.abc import Sequence

from experiments.published import published
from experiments.records import Result
from experiments.runs import Run
from experiments.scene_figure import scene_figure
from experiments.study import Study
from experiments.table import Number, embolden_best

FIVE_NETWORKS = {
    "pointnet": "PointNet",
    "pointnet2": "PointNet++",
    "dgcnn": "DGCNN",
    "mff-a": "MFF-A",
    "pmfr": "PMFR-Net",
}
WITH_SPANNET = FIVE_NETWORKS | {"spannet": "SpanNet (ours)"}
HEADINGS = {"oa": "OA", "precision": "Precision", "recall": "Recall", "miou": "MIoU", "f1": "F1", "hours": "Time (h)"}
PUBLISHED_NOTE = "Scores are in per cent. Published values are from the paper's own data and recipe."


def headings(metrics: Sequence[str]) -> list[str]:
    return [HEADINGS[metric] for metric in metrics] + [f"Published, {HEADINGS[metric]}" for metric in metrics]


def cells(result: Result, paper: dict[str, float], metrics: Sequence[str], kind: str | None = None) -> list[Number]:
    """Our value of each metric, then the paper's. Time belongs to the whole run, not to a kind of scene."""
    time = Number(None) if kind else result.hours()
    ours = [time if metric == "hours" else result.mean(metric, kind) for metric in metrics]
    return ours + [Number(paper.get(metric), digits=1 if metric == "hours" else 2) for metric in metrics]


def score_columns(first: int, metrics: Sequence[str]) -> list[int]:
    return [column for column, metric in enumerate([*metrics, *metrics], first) if metric != "hours"]


def ablation(study: Study, title: str, figure: int, models: dict[str, str]) -> None:
    """Tables 6 to 8, each with its figure."""
    metrics = ("f1", "miou", "oa")
    results = study.results([Run(model) for model in models])
    rows: list[list[str | Number]] = [
        [name, *cells(result, published("ablations", model), metrics)]
        for (model, name), result in zip(models.items(), results, strict=True)
    ]
    embolden_best(rows, score_columns(1, metrics))
    study.table(title, ["Method", *headings(metrics)], rows, PUBLISHED_NOTE)
    scene_figure(study, figure, dict(zip(models.values(), results, strict=True)))
