"""The rule that turns runs into a verdict on a claim. results/README.md states it in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from experiments.records import NotRecorded, Result
from experiments.runner import Listed
from experiments.study import Study
from experiments.table import Number, Row
from pmfr.metrics import Scores

FEWEST_SEEDS = 3
RESAMPLES = 1000
LAST_SHARE = 0.2
COLUMNS = ["Claim", "Measure", "Published", "Ours", "95% interval", "Seeds", "Late gain", "Verdict"]
NOTE = (
    "A positive difference is what the claim says. The interval is a half-width over seeds and test scenes, "
    "to which a kind of scene with only one adds nothing. Late gain is what the last fifth of training added to the "
    "best validation score; where it is n/a, convergence is unchecked. "
    "Published differences are from the paper's own data and recipe."
)


@dataclass(frozen=True)
class Term:
    """A run's score on its test scenes, or on those of one `kind`."""

    result: Result
    score: Callable[[Scores], float] = lambda scores: scores.miou
    kind: str | None = None

    def per_seed(self, counts: np.ndarray) -> np.ndarray:
        """In per cent, with each scene counted `counts` times."""
        return 100 * np.array([self.score(each) for each in self.result.scores(self.kind, counts=counts)])


@dataclass(frozen=True)
class Difference:
    """`repeats` are paired: one for each seed, or for each round of a timing."""

    repeats: Sequence[float]
    scene_error: float = 0.0
    late_gain: float | None = None
    exact: bool = False

    @classmethod
    def between(cls, ahead: Sequence[Term], behind: Sequence[Term]) -> "Difference":
        """The sum of the terms that the claim puts ahead, less the sum of the others."""

        def per_seed(counts: np.ndarray) -> np.ndarray:
            return np.sum([t.per_seed(counts) for t in ahead], 0) - np.sum([t.per_seed(counts) for t in behind], 0)

        resampled = _resampled_scenes([" ".join(scene["tags"]) for scene in ahead[0].result.records[0]["scenes"]])
        means = np.array([per_seed(counts).mean() for counts in resampled])
        error = np.nanstd(means) if np.isfinite(means).any() else np.nan
        gain = max(_late_gain(term.result) for term in [*ahead, *behind])
        return cls(per_seed(np.ones(resampled.shape[1], int)).tolist(), float(error), gain)

    @classmethod
    def in_pace(cls, ours: Sequence[float], rival: Sequence[float]) -> "Difference":
        """How many per cent faster, from the rounds of a timing."""
        return cls((100 * (np.divide(ours, rival) - 1)).tolist())

    @property
    def mean(self) -> float:
        return float(np.mean(self.repeats))

    @property
    def interval(self) -> float | None:
        if (count := len(self.repeats)) < FEWEST_SEEDS:
            return 0.0 if self.exact else None
        between_repeats = stats.t.ppf(0.975, count - 1) * np.std(self.repeats, ddof=1) / np.sqrt(count)
        return float(np.hypot(between_repeats, stats.norm.ppf(0.975) * self.scene_error))

    @property
    def verdict(self) -> str:
        if np.isnan(self.mean):
            return "no such test scenes"
        if (interval := self.interval) is None:
            return f"needs {FEWEST_SEEDS} seeds"
        if (self.late_gain or 0) > max(abs(self.mean), interval):
            return "not converged"
        if not abs(self.mean) > interval:
            return "within noise"
        return "supported" if self.mean > 0 else "contradicted"


@dataclass(frozen=True)
class Claim:
    text: str
    measure: str
    published: float | None
    difference: Callable[[Study], Difference]


def claims_table(study: Study, claims: Sequence[Claim], note: str = "") -> None:
    rows: list[Row] = []
    for claim in claims:
        try:
            found = claim.difference(study)
        except (NotRecorded, Listed):
            ours: Row = [*[Number(None)] * 4, "not run"]
        else:
            seeds = Number(None if found.late_gain is None else len(found.repeats), digits=0)
            ours = [Number(found.mean), Number(found.interval), seeds, Number(found.late_gain), found.verdict]
        rows.append([claim.text, claim.measure, Number(claim.published), *ours])
    if not study.dry_run:
        study.table("Claims. What the paper says, and what these runs say", COLUMNS, rows, f"{NOTE} {note}".strip())


def _resampled_scenes(kinds: list[str]) -> np.ndarray:
    """The weight of each scene in each resample, drawn within each kind of scene.

    Drawing one fewer and scaling up (Rao and Wu) keeps the variance of a small kind from being too low.
    """
    rng, counts = np.random.default_rng(0), np.ones((RESAMPLES, len(kinds)))
    for kind in sorted(set(kinds)):
        if (size := len(own := np.flatnonzero(np.array(kinds) == kind))) > 1:
            counts[:, own] = rng.multinomial(size - 1, np.full(size, 1 / size), RESAMPLES) * size / (size - 1)
    return counts


def _late_gain(result: Result) -> float:
    """NaN without a validation split."""
    gains = []
    for steps, scores in result.curves():
        early = scores[steps <= (1 - LAST_SHARE) * steps[-1]]
        gains.append(scores.max() - (early.max() if len(early) else 0))
    return float(np.mean(gains))
