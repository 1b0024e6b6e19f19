"""The runner that every script shares: it finds the records of runs, and trains or resumes those that are missing."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from data_prep.errors import PmfrError
from data_prep.files import digest, write_json
from data_prep.progress import duration, log
from data_prep.workers import outcomes
from experiments.cost import estimated_seconds
from experiments.data import Data
from experiments.isolated import in_own_process
from experiments.pace import measure_pace
from experiments.records import NotRecorded, Result, read_record
from experiments.runs import Planned, Run, carry_out
from experiments.search import Choice, augmentations, search
from pmfr.training.presets import Recipe, recipe_for
from pmfr.training.run import Job


class Listed(Exception):
    """A dry run ends its script here."""


@dataclass
class Runner:
    """`changes` alter the preset. Unless it `trains`, a result has as many of the seeds as are recorded."""

    data: Data
    changes: dict[str, Any]
    seeds: int
    out: Path
    protocol: str = "standard"
    dry_run: bool = False
    scheduler: str | None = None
    searches: bool = False
    trains: bool = True
    name: str = ""
    pending: dict[Path, float] = field(default_factory=dict)

    def results(self, runs: Sequence[Run], seeds: Sequence[int] | None = None) -> list[Result]:
        """Each run's records. `seeds` gives a run fewer than the study's."""
        choices = [self._chosen(run) for run in runs]
        plan = [
            [self._planned(run, self.recipe(run, choice), seed + 1) for seed in range(count)]
            for run, choice, count in zip(runs, choices, seeds or [self.seeds] * len(runs), strict=True)
        ]
        if not self.trains:
            first_missing = min((each.job.seed for own in plan for each in own if not each.record.exists()), default=0)
            plan = [own[: max(1, first_missing - 1)] for own in plan] if first_missing else plan
        self._finish([each for own in plan for each in own])
        return [Result([each.record for each in own]) for own in plan]

    def recipe(self, run: Run, choice: Choice | None = None) -> Recipe:
        changes = self.changes | run.recipe | (choice._asdict() if choice else {})
        return recipe_for(self.data.preset, run.stage or run.model, **changes)

    def searched(self, run: Run) -> dict[Choice, float]:
        """Each trial's validation mIoU. Runs of one network share a search, whatever else they vary."""
        plain = Run(run.model, stage=run.stage, pretrained_on=run.pretrained_on)

        def score(recipes: list[Recipe]) -> list[float]:
            self._finish(trials := [self._planned(plain, recipe, 1, trial=True) for recipe in recipes])
            return [read_record(each.record)["history"][-1]["val_miou"] or 0.0 for each in trials]

        own, common = self.recipe(plain), recipe_for(self.data.preset, **self.changes)
        return search(own, augmentations(own, common, self.data.training_points), score)

    def pace(self, runs: Sequence[Run]) -> dict[str, Any]:
        """The record of timing these networks side by side, which is done on this machine and only once."""
        jobs = [Job(run.model, self.recipe(run)) for run in runs]
        path = self.out / "records" / f"pace-{digest([list(map(asdict, jobs)), self.data.identity])}.json"
        if not path.exists():
            if self.dry_run or not self.trains:
                raise Listed if self.dry_run else NotRecorded
            write_json(path, measure_pace(jobs, self.data.dataset, self.data.work / "blocks"))
        return read_record(path)

    def _chosen(self, run: Run) -> Choice | None:
        try:
            scores = self.searched(run) if self.searches else {}
        except Listed:  # The run's cost is the same whatever is chosen.
            return None
        return max(scores, key=scores.__getitem__, default=None)

    def _planned(self, run: Run, recipe: Recipe, seed: int, trial: bool = False) -> Planned:
        """A run is its model, data, recipe and seed, so tables that share one share its record."""
        sampling: dict[str, Any] = ({"order": "stored"} if self.protocol == "as-published" else {}) | run.sampling
        start = self._pre_training(run.model, run.pretrained_on) if run.pretrained_on else None
        job = Job(run.model, recipe, seed, start.record.stem if start else None, run.options, sampling)
        key = digest([asdict(job), run.test_orders, self.data.identity])
        record = (self.out / "records" / f"{run.model}-{'trial' if trial else f'seed{seed}'}-{key}.json").absolute()
        job = replace(job, init=start.model) if start else job  # Only now, as the key must hold no local path.
        return Planned(record, job, self.data, run.test_orders, trial, start)

    def _pre_training(self, model: str, data: Data) -> Planned:
        changes = {name: value for name, value in self.changes.items() if name in ("steps", "precision")}
        runner, run = replace(self, data=data, changes=changes), Run(model, stage="pre-training")
        return runner._planned(run, runner.recipe(run), 1)

    def _finish(self, plan: list[Planned]) -> None:
        plan = list({each.record: each for each in plan}.values())
        # Seed 1 of everything comes first, so that a study that is stopped early still has every row.
        missing = sorted((each for each in plan if not each.record.exists()), key=lambda each: each.job.seed)
        if missing and not self.trains:
            raise NotRecorded
        # A record outlives its model, which fine-tuning needs.
        starts = list({each.start.record: each.start for each in missing if each.start}.values())
        starts = [each for each in starts if not (each.record.exists() and each.model.exists())]
        seconds = {each.record: estimated_seconds(each.job, each.data) for each in [*starts, *missing]}
        if self.dry_run and (missing or not plan[0].trial):
            for each in [*starts, *plan]:
                state = duration(seconds[each.record]) if each.record in seconds else "finished"
                print(f"{self.name}  {each}  {'listed above' if each.record in self.pending else state}")
            self.pending |= seconds
            raise Listed
        if missing:
            self._check_splits()
            cost = duration(sum(seconds.values()))
            log.info("%d of %d runs to train: about %s on two CPU cores", len(seconds), len(starts + plan), cost)
            self._train(starts)
            self._train([replace(each, start=None) for each in missing])  # A worker has no use for that data.

    def _check_splits(self) -> None:
        for split in ["test", *["val"] * self.searches]:
            if not self.data.dataset.split(split):
                raise PmfrError(
                    f"{self.data.path}: has no {split} scenes; put some in a {split}/ folder or list them in scenes.csv"
                )

    def _train(self, plan: list[Planned]) -> None:
        failed = []
        for each, failure in outcomes(partial(_carry_out, bool(self.scheduler)), plan, self.scheduler):
            if failure:
                log.error("%s: %s", each, failure)
                failed.append(str(each))
            elif self.scheduler:
                log.info("finished %s", each)
        if failed:
            raise PmfrError(f"{self.name}: failed: {'; '.join(failed)}. The other runs are kept for the next try")


def _carry_out(isolated: bool, planned: Planned) -> None:
    log.info("training %s", planned)
    try:
        in_own_process(partial(carry_out, planned)) if isolated else carry_out(planned)
    except Exception as error:
        raise error if isinstance(error, PmfrError) else PmfrError(repr(error)) from None
