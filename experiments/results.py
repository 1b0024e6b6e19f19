"""Make every table, figure and verdict in results/ again from its records. With --train, make missing records first."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from data_prep.errors import PmfrError
from data_prep.files import write_text
from data_prep.progress import log
from experiments import geometry_accuracy, packaged_model
from experiments.command import run_script
from experiments.data import Data
from experiments.records import NotRecorded
from experiments.study import Study
from experiments.transmission_line import SCRIPTS as CLASSIFIER_SCRIPTS
from pmfr.cli import shell

SEEDS = 3
Entry = tuple[str, dict[str, Any]]
"""A script, and its own options."""
_SPANNET: list[Entry] = [("spannet_comparison", {}), ("spannet_comparison", {"minutes": 10})]
_ON_REAL_DATA: list[Entry] = [("learning_curves", {"ablations": False}), ("claims", {}), *_SPANNET]


def _plain(names: str) -> list[Entry]:
    return [(name, {}) for name in names.split()]


FOLDERS: dict[str, list[Entry]] = {
    ".": _plain("table1_ocs_dataset table3_ocs_components table4_ocs_comparison")
    + _plain("table6_deca table7_shda table8_pcrm figure13_dilation_rates learning_curves claims")
    + _SPANNET,
    "s3dis": _plain("table2_s3dis_dataset table5_s3dis_comparison point_order") + _ON_REAL_DATA,
    "street": _plain("table4_ocs_comparison") + _ON_REAL_DATA,
    "transmission_line": [(f"transmission_line.{name}", {}) for name in CLASSIFIER_SCRIPTS],
}
Folder = Annotated[Path | None, typer.Option(metavar="DIR")]


def main(
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("results"),
    train: Annotated[bool, typer.Option("--train", help="On the simulated scenes, and on the data given.")] = False,
    s3dis: Folder = None,
    street: Folder = None,
    objects: Annotated[Path | None, typer.Option(metavar="DIR", help="The transmission-line scripts' --data.")] = None,
    work: Annotated[Path, typer.Option(metavar="DIR", help="Scenes, blocks and models.")] = Path("runs/results"),
    scheduler: shell.Scheduler = None,
) -> None:
    if not (train or (out / "records").is_dir()):
        raise PmfrError(f"{out}: holds no records; run this in a checkout of pmfr, or pass --train")
    given = {"s3dis": s3dis, "street": street, "transmission_line": objects}
    data = {
        name: Data(path and path.absolute(), "short", work.absolute(), recorded=out / name / "records")
        for name, path in given.items()
    } | {".": Data(None, "short", work.absolute())}

    def make(folder: str, seeds: int, trains: bool) -> None:
        searches = folder != "transmission_line"
        study = Study(data[folder], {}, seeds, out / folder, scheduler=scheduler, searches=searches, trains=trains)
        for name, options in FOLDERS[folder]:
            script: Callable[..., None] = import_module(f"experiments.{name}").main
            try:
                run_script(script, study, study.data, **options)
            except NotRecorded:
                asked = "".join(f", {option} {value}" for option, value in options.items())
                log.warning("%s: left out %s%s: not all of its runs are recorded", out / folder, name, asked)

    # Seed 1 of everything comes first.
    for seeds in range(1, 1 + SEEDS * train):
        for folder in (name for name in FOLDERS if name == "." or given[name]):
            make(folder, seeds, trains=True)
    for folder in (name for name in FOLDERS if given.get(name) or (out / name / "records").is_dir()):
        make(folder, SEEDS, trains=False)
    if train or any(out.glob("records/survey-*")):
        geometry_accuracy.main(out, work=work)
    if train or any(out.glob("records/packaged-*")):
        packaged_model.main(out)
    if (out / "README.md").exists():
        include_tables(out / "README.md")


def include_tables(page: Path) -> None:
    """Put each table that the page names, as in `<!-- claims.md -->`, between that mark and `<!-- end -->`."""

    def included(mark: re.Match[str]) -> str:
        if not (page.parent / mark[1]).exists():
            log.warning("%s: names %s, which was not made", page, mark[1])
            return mark[0]
        table = (page.parent / mark[1]).read_text(encoding="utf-8").partition("\n\n")[2]
        return f"<!-- {mark[1]} -->\n{table}<!-- end -->"

    write_text(page, re.sub(r"<!-- (\S+\.md) -->.*?<!-- end -->", included, page.read_text("utf-8"), flags=re.S))


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
