"""The PMFR-Net paper's claims, each with a verdict. Data without the OCS classes tests only the comparisons."""

from collections.abc import Callable
from functools import partial

import numpy as np

from data_prep.classes import OCS, S3DIS
from experiments.command import script
from experiments.comparison import FIVE_NETWORKS, WITH_SPANNET
from experiments.figure13_dilation_rates import BEST, SETS, parse_rates, run_with
from experiments.published import published
from experiments.runs import Run
from experiments.study import Study
from experiments.table5_s3dis_comparison import run_on_s3dis
from experiments.verdicts import Claim, Difference, Term, claims_table
from pmfr.metrics import Scores

MIOU = "mIoU, points"
BASELINES = {model: name for model, name in FIVE_NETWORKS.items() if model != "pmfr"}
ABLATIONS = {
    "DECA beats ECA": ("pointsimplenet-deca", "pointsimplenet-eca"),
    "SHDA beats ECA on the skips": ("pointsimplenet-skip-shda", "pointsimplenet-skip-eca"),
    "SHDA beats plain skips": ("pointsimplenet-skip-shda", "pointsimplenet-skip"),
    "PCRM beats ASPP": ("pointsimplenet-pcrm", "pointsimplenet-aspp"),
}
DROPPER = OCS.names.index("dropper")


def main(study: Study) -> None:
    names = OCS.names if study.data.simulated else study.data.dataset.classes.names
    if names == OCS.names:
        claims = comparisons(lambda model: published("table4", model, "average")) + on_catenary()
    elif names == S3DIS.names:
        claims = comparisons(partial(published, "table5"), partial(run_on_s3dis, study))
    else:
        claims = comparisons(lambda model: {})
    claims_table(study, claims)


def comparisons(paper: Callable[[str], dict[str, float]], run: Callable[[str], Run] = Run) -> list[Claim]:
    return [
        Claim(
            f"PMFR-Net beats {name}",
            MIOU,
            paper("pmfr")["miou"] - paper(model)["miou"] if paper(model) else None,
            partial(_ahead_of_the_best, run("pmfr"), [run(model)]),
        )
        for model, name in BASELINES.items()
    ]


def on_catenary() -> list[Claim]:
    def table4(model: str, kind: str, metric: str) -> float:
        return published("table4", model, kind)[metric]

    next_fastest = min(table4(model, "average", "hours") for model in BASELINES)
    lead = 100 * (next_fastest / table4("pmfr", "average", "hours") - 1)
    claims = [Claim("PMFR-Net trains fastest", "steps a second, % above the fastest other", lead, _trains_fastest)]
    for text, (ahead, behind) in ABLATIONS.items():
        stated = published("ablations", ahead)["miou"] - published("ablations", behind)["miou"]
        claims.append(Claim(text, MIOU, stated, partial(_ahead_of_the_best, Run(ahead), [Run(behind)])))
    others = [run_with(rates) for rates in map(parse_rates, SETS) if rates != BEST]
    best_rates = partial(_ahead_of_the_best, run_with(BEST), others)
    harder = table4("pmfr", "single-arm", "miou") - table4("pmfr", "double-arm", "miou")
    ious = [published("table3", name, "double-arm").get("iou", np.nan) for name in OCS.names]
    return [
        *claims,
        Claim("1, 2, 4, 8, 16, 32 is the best set of rates", f"{MIOU} above the best other", None, best_rates),
        Claim("Double-arm scenes are harder", f"{MIOU} below single-arm", harder, _double_arm_is_harder),
        Claim(
            "Droppers are hardest",
            "IoU in double-arm scenes, points below the hardest other",
            _below_the_others(np.array(ious)),
            _droppers_are_hardest,
        ),
    ]


def _ahead_of_the_best(ours: Run, rivals: list[Run], study: Study) -> Difference:
    own, *others = study.results([ours, *rivals])
    return Difference.between([Term(own)], [Term(max(others, key=lambda result: result.mean("miou").value or 0))])


def _trains_fastest(study: Study) -> Difference:
    rates = study.pace([Run(model) for model in (WITH_SPANNET if study.data.has_scenes else FIVE_NETWORKS)])["train"]
    return Difference.in_pace(rates["pmfr"], max((rates[model] for model in BASELINES), key=np.mean))


def _double_arm_is_harder(study: Study) -> Difference:
    (result,) = study.results([Run("pmfr")])
    return Difference.between([Term(result, kind="single-arm")], [Term(result, kind="double-arm")])


def _droppers_are_hardest(study: Study) -> Difference:
    def margin(scores: Scores) -> float:
        return _below_the_others(np.where([each.in_means for each in OCS], scores.per_class("iou"), np.nan))

    (result,) = study.results([Run("pmfr")])
    return Difference.between([Term(result, margin, "double-arm")], [])


def _below_the_others(ious: np.ndarray) -> float:
    return float(np.fmin.reduce(np.delete(ious, DROPPER)) - ious[DROPPER])


if __name__ == "__main__":
    script(main)
