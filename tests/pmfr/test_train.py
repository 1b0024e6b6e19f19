import csv
import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import pmfr
from data_prep import Cloud, PmfrError, write_cloud
from pmfr import hardware, runtime
from pmfr.training.optimisers import optimiser
from pmfr.training.presets import PAPER
from tests.toy import GROUND, POLE, WIRE, toy_scene, write_pointnet_set

QUICK = ["--model", "pointsimplenet", "--preset", "demo", "--batch-size", 4]


def test_a_run_keeps_its_best_epoch_history_and_curve(toy_run):
    assert {path.name for path in toy_run.iterdir()} == {"run.json", "model.keras", "history.csv", "history.png"}
    history = list(csv.DictReader((toy_run / "history.csv").read_text().splitlines()))
    assert [int(row["step"]) for row in history] == [30, 60, 90, 120, 150]
    assert float(history[-1]["loss"]) < float(history[0]["loss"]) / 2
    assert max(float(row["val_miou"]) for row in history) > 0.9


def test_a_class_that_validation_lacks_does_not_move_its_score(tmp_path, toy_set, cli):
    scans, scene = tmp_path / "scans", toy_scene(9)
    shutil.copytree(toy_set.parent / "scans/train", scans / "train")
    (scans / "val").mkdir()
    write_cloud(scans / "val/field.las", Cloud(scene.xyz, scene.rgb, np.full(len(scene), GROUND)))
    cli("prepare", scans, "--out", tmp_path / "set", "--points", 128, "--block-size", 2)
    cli("train", tmp_path / "set", "--out", tmp_path / "run", *QUICK, "--steps", 40)
    last = json.loads((tmp_path / "run/run.json").read_text())["history"][-1]
    assert 0 < last["val_miou"] == last["val_oa"] < 1


def test_the_same_folder_is_reused_only_with_the_same_settings_and_data(tmp_path, toy_run, toy_set, cli):
    train = ["train", "--out", toy_run, "--preset", "demo", "--batch-size", 8, "--steps"]
    assert "already finished" in cli(*train, 150, toy_set).err
    assert cli(*train, 151, toy_set, ok=False).refused("steps 150, not 151")
    cli("prepare", toy_set.parent / "scans/train", "--out", tmp_path / "other", "--points", 128, "--block-size", 2)
    assert cli(*train, 150, tmp_path / "other", ok=False).refused("data ")
    assert cli("train", toy_set, "--out", toy_set, "--overwrite", ok=False).refused("replace the input")
    newer = shutil.copytree(toy_run, tmp_path / "newer")
    (newer / "run.json").write_text('{"format_version": 7}')
    assert cli("train", toy_set, "--out", newer, ok=False).refused("version 7")


def test_a_run_killed_three_times_ends_with_the_weights_of_an_unbroken_one(tmp_path, toy_set, cli):
    options = ["train", toy_set, "--model", "pointnet", "--preset", "demo", "--steps", 400, "--batch-size", 4, "--out"]
    cli(*options, tmp_path / "unbroken")
    run, command = tmp_path / "killed", [sys.executable, "-m", "pmfr", *map(str, options)]
    moments = [
        lambda: (run / "run.json").exists(),
        lambda: (run / "checkpoint.npz").exists(),
        lambda: len((run / "history.csv").read_text().splitlines()) > 3,
    ]
    for has_come in moments:
        with subprocess.Popen([*command, run], stderr=subprocess.DEVNULL) as process:
            while not has_come() and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert "resuming at step" in cli(*options, run).err
    ends = [pmfr.load(folder).model.get_weights() for folder in (tmp_path / "unbroken", run)]
    assert all(map(np.array_equal, *ends))
    histories = [json.loads((folder / "run.json").read_text())["history"] for folder in (tmp_path / "unbroken", run)]
    assert [(row["loss"], row["val_miou"]) for row in histories[0]] == [
        (row["loss"], row["val_miou"]) for row in histories[1]
    ]


def test_nan_and_a_full_disk_are_clear_errors_that_keep_the_last_checkpoint(tmp_path, toy_set, cli, monkeypatch):
    from pmfr.training.batches import Batches

    train, healthy = ["train", toy_set, "--out", tmp_path, *QUICK, "--steps", 10], Batches.__call__

    def poisoned(self, step):
        inputs, labels, weights = healthy(self, step)
        return inputs * (np.nan if step == 5 else 1), labels, weights

    with monkeypatch.context() as patch:
        patch.setattr(Batches, "__call__", poisoned)
        assert cli(*train, ok=False).refused("NaN after step 4")
    checkpoint, limits = (tmp_path / "checkpoint.npz").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        outcome = cli(*train, ok=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.refused("not written")
    assert (tmp_path / "checkpoint.npz").read_bytes() == checkpoint
    assert all(np.isfinite(each).all() for each in pmfr.load(tmp_path).model.get_weights())


def test_no_colour_ignored_blocks_and_float16(tmp_path, cli):
    scene = toy_scene(0)
    write_cloud(tmp_path / "a.laz", Cloud(scene.xyz, labels=scene.labels))
    (tmp_path / "c.toml").write_text(f"[pole]\ncodes = [{POLE}]\n[wire]\ncodes = [{WIRE}]\n")
    cli("prepare", tmp_path / "a.laz", "--out", tmp_path / "set", "--classes", tmp_path / "c.toml", "--points", 32)
    model = pmfr.train(
        tmp_path / "set", tmp_path / "run", "pointsimplenet", "demo", steps=20, batch_size=1, precision="float16"
    )
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert record["precision"] == "float16"
    assert all(np.isfinite(row["loss"]) for row in record["history"])
    scores = pmfr.load(model).evaluate(scene)
    assert (scores.ignored, scores.confusion.sum()) == (2800, 1200)


def test_fine_tuning_keeps_the_classes_that_match_by_name(tmp_path, toy_run, toy_set, cli):
    (tmp_path / "c.toml").write_text(
        f"[mast]\ncodes = [{POLE}]\n[{WIRE}]\ncodes = [{WIRE}]\n[{GROUND}]\ncodes = [{GROUND}]\n"
    )
    cli("prepare", toy_set.parent / "scans/train", "--out", tmp_path / "set", "--classes", tmp_path / "c.toml")
    train = ["train", tmp_path / "set", "--out", tmp_path / "run", "--init", toy_run, "--steps", 1]
    assert cli(*train, "--model", "dgcnn", ok=False).refused("is a pmfr model")
    assert "new classes: mast" in cli(*train, "--learning-rate", 1e-9).err
    old, new = pmfr.load(toy_run), pmfr.load(tmp_path / "run")
    assert (new.sampler.points, new.sampler.block_size) == (128, 2)
    before, after = (each.model.get_layer("logits").get_weights()[0] for each in (old, new))
    assert np.allclose(after[:, 1:], before[:, [1, 0]], atol=1e-6)
    assert not np.allclose(after[:, 0], before[:, 2], atol=0.01)
    assert np.allclose(*(each.model.get_layer("unit7").kernel.numpy() for each in (old, new)), atol=1e-6)


def test_somebody_elses_hdf5_trains_as_it_is(tmp_path, cli):
    write_pointnet_set(tmp_path / "h5", ["Area_1_office_1", "Area_2_office_1", "Area_6_office_1"], classes=3)
    files = sorted((tmp_path / "h5").iterdir())
    cli("train", tmp_path / "h5", "--out", tmp_path / "run", *QUICK, "--steps", 60)
    outcome = cli("evaluate", tmp_path / "run", tmp_path / "h5", "--json")
    assert "on blocks" in outcome.err
    assert json.loads(outcome.out)["miou"] > 0.8
    assert sorted((tmp_path / "h5").iterdir()) == files
    write_cloud(tmp_path / "a.laz", toy_scene(0))
    assert (
        "assuming" in cli("predict", tmp_path / "a.laz", "--model", tmp_path / "run", "--out", tmp_path / "b.laz").err
    )


def test_the_paper_preset_is_the_papers_recipe():
    assert (PAPER.points, PAPER.batch_size, PAPER.epochs, PAPER.precision) == (4096, 12, 100, "float32")
    assert not (PAPER.class_weights or PAPER.augment)
    optimizer = optimiser(PAPER, 1000, model=None)
    assert float(optimizer.learning_rate) == pytest.approx(1e-4)
    optimizer.iterations.assign(999)
    assert float(optimizer.learning_rate) == pytest.approx(1e-5)


@pytest.mark.parametrize(
    ("gpus", "bfloat16_cpu", "expected"),
    [
        ([], False, "float32"),
        ([], True, "bfloat16"),
        ([6.1], True, "float32"),
        ([7.5, 9], True, "float16"),
        ([8], False, "bfloat16"),
    ],
)
def test_auto_picks_the_precision_by_the_hardware(monkeypatch, gpus, bfloat16_cpu, expected):
    monkeypatch.setattr(runtime, "gpus", lambda: [("card", capability) for capability in gpus])
    monkeypatch.setattr(hardware, "cpu_has_bfloat16", lambda: bfloat16_cpu)
    assert runtime.resolve_precision("auto") == expected
    if expected != "bfloat16":
        with pytest.raises(PmfrError, match="no bfloat16"):
            runtime.resolve_precision("bfloat16")


def test_a_batch_that_does_not_fit_says_what_to_lower(tmp_path, toy_set, cli, monkeypatch):
    tf = pytest.importorskip("tensorflow")

    def exhausted(*arguments, **options):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")

    monkeypatch.setattr("pmfr.models.Network.fit", exhausted)
    assert cli("train", toy_set, "--out", tmp_path, *QUICK, ok=False).refused("--batch-size")
