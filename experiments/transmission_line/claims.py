"""The transmission-line paper's claims, with verdicts by the rule in experiments/verdicts.py."""

from functools import partial

from experiments.command import script
from experiments.published import published
from experiments.records import UNSEEN
from experiments.runs import Run
from experiments.study import Study
from experiments.transmission_line.shared import NETWORKS, FineTuning, ModelNet
from experiments.verdicts import Claim, Difference, Term, claims_table

BATCH, GROUP, SSG = "pointnet2-bn", "pointnet2-gn", "pointnet2-ssg"


def main(study: Study, modelnet: ModelNet = None) -> None:
    tuning = FineTuning.of(study, modelnet)
    run, compared = tuning.run, [tuning.run(model) for model in NETWORKS]
    stated = [published("transmission_accuracy", "table4", model, "24")["oa"] for model in (SSG, BATCH)]
    in_accuracy = [
        ("Batch norm is worse at batch 2 than at 24", None, [run(BATCH)], [run(BATCH, 2)]),
        ("At batch 2, group norm beats batch norm", None, [run(GROUP, 2)], [run(BATCH, 2)]),
        ("Group norm loses less from batch 24 to 2", None, [run(BATCH), run(GROUP, 2)], [run(BATCH, 2), run(GROUP)]),
        ("PointNet++ is slightly ahead at batch 24", stated[0] - stated[1], [run(SSG)], [run(BATCH)]),
        ("Pre-training helps batch norm at batch 24", None, [run(BATCH)], [run(BATCH, 24, False)]),
        ("Pre-training helps group norm at batch 2", None, [run(GROUP, 2)], [run(GROUP, 2, False)]),
    ]
    measures: dict[str, str | None] = {"accuracy, points": None}
    if any(UNSEEN in scene.tags for scene in tuning.study.data.dataset.scenes):
        measures["the same, unseen source"] = UNSEEN
    claims = [
        Claim(text, measure, None if kind else paper, partial(_in_accuracy, ahead, behind, kind))
        for text, paper, ahead, behind in in_accuracy
        for measure, kind in measures.items()
    ]
    claims.append(Claim("It is smaller than PointNet++", "weights, % fewer", None, partial(_smaller, compared)))
    for model, norm in [(BATCH, "batch"), (GROUP, "group")]:
        faster = partial(_faster, compared, model)
        claims.append(
            Claim(f"With {norm} norm it predicts faster than PointNet++", "objects a second, %", None, faster)
        )
    note = f"Networks are pre-trained on {tuning.modelnet.description}. The smaller size follows from our assumed head."
    claims_table(tuning.study, claims, note)


def _in_accuracy(ahead: list[Run], behind: list[Run], kind: str | None, study: Study) -> Difference:
    terms = [Term(result, lambda scores: scores.oa, kind) for result in study.results([*ahead, *behind])]
    return Difference.between(terms[: len(ahead)], terms[len(ahead) :])


def _smaller(runs: list[Run], study: Study) -> Difference:
    weights = {run.model: each.records[0]["parameters"] for run, each in zip(runs, study.results(runs), strict=True)}
    return Difference([100 * (1 - weights[GROUP] / weights[SSG])], exact=True)


def _faster(runs: list[Run], model: str, study: Study) -> Difference:
    rates = study.pace(runs)["predict"]
    return Difference.in_pace(rates[model], rates[SSG])


if __name__ == "__main__":
    script(main)
