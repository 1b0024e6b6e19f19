import json
from dataclasses import replace

import numpy as np
import pytest

from data_prep.classes import ClassTable
from experiments.cost import steps_in
from experiments.records import Result
from experiments.search import augmentations, search
from experiments.verdicts import Difference, Term
from pmfr.training.presets import SHORT, recipe_for


@pytest.fixture
def term(tmp_path):
    def of(name, hits, last_gain=0.0):
        """From each seed's right answers, out of 1,000, in each scene."""
        paths = [tmp_path / f"{name}{seed}.json" for seed in range(len(hits))]
        for path, own in zip(paths, hits, strict=True):
            record = {
                "format_version": 1,
                "classes": ClassTable.from_names("ab").to_dict(),
                "scenes": [{"tags": []}] * len(own),
                "confusions": {"own": [[[int(each), 1000 - int(each)], [0, 0]] for each in own]},
                "history": [{"step": step, "val_miou": 0.5 + last_gain * (step == 10)} for step in range(1, 11)],
            }
            path.write_text(json.dumps(record))
        return Term(Result(paths), lambda scores: scores.oa)

    return of


@pytest.mark.parametrize(
    ("lead", "last_gain", "verdict"),
    [
        (20, 0, "supported"),
        (-20, 0, "contradicted"),
        (20, 0.01, "supported"),
        (20, 0.03, "not converged"),
        ([[40], [20], [0]], 0, "within noise"),
        ([300, -200, 0, -20], 0, "within noise"),
    ],
)
def test_the_rule(term, lead, last_gain, verdict):
    """Scenes and seeds differ far more than the networks do, and pairing takes that out."""
    base = np.array([[300, 500, 600, 400]]) + np.array([[0], [90], [-70]])
    found = Difference.between([term("a", base + lead)], [term("b", base, last_gain)])
    assert (found.mean, found.verdict) == (pytest.approx(np.mean(lead) / 10), verdict)


def test_a_claim_about_scenes_that_are_not_there_has_no_verdict(term):
    absent = replace(term("a", [[900, 800]] * 3), kind="double-arm")
    assert Difference.between([absent], []).verdict == "no such test scenes"


def test_one_seed_gives_a_difference_and_no_verdict(term):
    found = Difference.between([term("a", [[900, 800]])], [term("b", [[100, 200]])])
    assert (found.mean, found.interval, found.verdict) == (pytest.approx(70), None, "needs 3 seeds")


@pytest.mark.parametrize(
    ("best", "tried"),
    [(2e-3, [6.7e-4, 2e-3, 6e-3]), (1.0, [2e-3, 6e-3, 0.018]), (1e-9, [2.2e-4, 6.7e-4, 2e-3, 6e-3])],
)
@pytest.mark.parametrize("augment", [True, False])
def test_the_search_settles_augmentation_and_climbs_to_the_best_rate(best, tried, augment):
    def score(trials):
        return [(each.augment == augment) - abs(np.log(each.learning_rate / best)) for each in trials]

    assert set(search(SHORT, [True, False], score)) == {(2e-3, not augment), *((rate, augment) for rate in tried)}


@pytest.mark.parametrize(
    ("preset", "model", "training_points", "tried"),
    [
        ("short", "pmfr", 1e6, [True, False]),
        ("short", "pointnet2", 1e6, [True, False]),
        ("short", "spannet", 1e6, [True]),
        ("short", "pmfr", 1e5, [True]),
        ("short", "pointnet2", 1e5, [False]),
        ("paper", "pmfr", 1e9, [False]),
    ],
)
def test_a_run_that_repeats_its_data_often_keeps_its_presets_augmentation(preset, model, training_points, tried):
    assert augmentations(recipe_for(preset, model), recipe_for(preset), training_points) == tried


@pytest.mark.parametrize(("timed", "steps"), [([12.4, 1.0, 99.0], 7400), ([7.1], SHORT.steps), ([1e-4], 1)])
def test_equal_time_follows_the_timed_pace(timed, steps):
    assert steps_in(10, "pmfr", SHORT, timed) == steps


def test_times_are_averaged_only_over_one_kind_of_hardware(term):
    result = term("a", [[500], [500]]).result
    for record, seconds in zip(result.records, (1800, 5400), strict=True):
        record |= {"hardware": "a CPU", "seconds": seconds}
    assert result.hours().value == 1
    result.records[1]["hardware"] = "a GPU"
    assert result.hours().value is None
