"""What a script is given: the runner, and a place for its tables and figures that names what they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from data_prep.progress import log
from experiments.data import Data
from experiments.records import Result
from experiments.runner import Runner
from experiments.runs import Run
from experiments.table import Row, Table, provenance_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROTOCOLS = ("standard", "as-published")
LEAK_WARNING = "as published (file order, 100-point cut, sampled points), which is open to the label leak"


@dataclass
class Study(Runner):
    """`name` is the script's, and starts the name of every file that it writes."""

    scored_on: str = ""
    """For a script whose scores are not the test scores of its runs."""
    _used: list[Result] = field(default_factory=list)

    def for_script(self, name: str, data: Data) -> "Study":
        suffix = "_as_published" if self.protocol == "as-published" else ""
        return replace(self, name=name + suffix, data=data, _used=[])

    def results(self, runs: Sequence[Run], seeds: Sequence[int] | None = None) -> list[Result]:
        self._used += (results := super().results(runs, seeds))
        return results

    def table(self, title: str, columns: Sequence[str], rows: Sequence[Row], note: str = "") -> None:
        table = Table(title, columns, rows, self.provenance(), note)
        table.write(self.out / self.name)
        print(table)
        log.info("wrote %s.csv, .md and .tex", self.out / self.name)

    def figure(self, figure: "Figure", title: str, suffix: str = "") -> None:
        import textwrap

        from pmfr.plots import plain, save_figure

        caption = textwrap.fill(provenance_line(self.provenance()), int(13 * figure.get_figwidth()))
        figure.suptitle(plain(f"{title}\n{caption}"), fontsize=9)
        save_figure(figure, self.out / f"{self.name}{suffix}.png", small=True)
        figure.set_layout_engine(None)  # Laying the panels out again would take as long as drawing them.
        save_figure(figure, self.out / f"{self.name}{suffix}.pdf")
        log.info("wrote %s.png and .pdf", self.out / f"{self.name}{suffix}")

    def provenance(self) -> dict[str, str]:
        records = [record for result in self._used for record in result.records]
        facts = {"data": self.data.description, "preset": self.data.preset}
        if records:
            facts["preset"] += f", {_lengths(records)}" + ", searched rate and augmentation" * self.searches
            facts["seeds"] = _seeds({len(result.records) for result in self._used})
            facts["hardware"] = "; ".join(sorted(set(map(machine, records))))
            facts["scored on"] = self.scored_on or " and ".join(sorted({record["scored_on"] for record in records}))
        return facts | ({"protocol": LEAK_WARNING} if self.protocol == "as-published" else {})


def machine(record: dict[str, Any]) -> str:
    return f"{record['hardware']} ({record['backend']}, {record['precision']})"


def _seeds(counts: set[int]) -> str:
    if max(counts) == 1:
        return "1"
    return f"1 to {max(counts)} (mean and standard deviation)" + ", but fewer for some runs" * (len(counts) > 1)


def _lengths(records: list[dict[str, Any]]) -> str:
    lengths = [(each["settings"]["steps"], each["settings"]["epochs"]) for each in records]
    by_unit = {"steps": {n for n, _ in lengths if n}, "epochs": {n for steps, n in lengths if not steps}}
    return " or ".join(f"{' or '.join(f'{n:,}' for n in sorted(own))} {unit}" for unit, own in by_unit.items() if own)
