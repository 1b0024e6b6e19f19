"""Each network's learning curves, with its rate and augmentation and, under --search, the trials that chose them."""

from contextlib import suppress
from dataclasses import replace

from experiments import table6_deca, table7_shda, table8_pcrm
from experiments.command import script
from experiments.comparison import FIVE_NETWORKS
from experiments.records import NotRecorded, Result
from experiments.runner import Listed
from experiments.runs import Run
from experiments.search import Choice
from experiments.study import Study
from experiments.table import Number, Row

ABLATIONS = {"Table 6": table6_deca.MODELS, "Table 7": table7_shda.MODELS, "Table 8": table8_pcrm.MODELS}


def main(study: Study, ablations: bool = True) -> None:
    study = replace(study, scored_on="sampled validation blocks")
    panels: dict[str, dict[str, Result]] = {}
    rows: dict[str, Row] = {}
    for title, models in ({"Five networks": FIVE_NETWORKS} | (ABLATIONS if ablations else {})).items():
        for model, name in models.items():
            with suppress(NotRecorded, Listed):
                (result,) = study.results([Run(model)])
                panels.setdefault(title, {})[name] = result
                trials = study.searched(Run(model)) if study.searches else {}
                tried = "; ".join(f"{choice}: {100 * score:.1f}" for choice, score in sorted(trials.items()))
                best = Number.over_seeds((scores.max() for _, scores in result.curves()), 1)
                seeds = Number(len(result.records), digits=0)
                rows[model] = [name, tried, str(Choice.of(result.records[0]["settings"])), seeds, best]
    if not rows:
        raise Listed if study.dry_run else NotRecorded
    from experiments.curve_figure import curve_figure

    columns = ["Network", "Trials, rate and validation MIoU", "Rate", "Seeds", "Validation MIoU"]
    study.table("Learning rates. Chosen on validation scenes", columns, list(rows.values()))
    study.figure(curve_figure(panels, "mIoU"), "Learning curves, one line a seed")


if __name__ == "__main__":
    script(main)
