import json
import shutil
import subprocess
import sys
import zipfile

import laspy
import numpy as np
import pytest
from matplotlib.image import imread

import pmfr
from data_prep import Cloud, PmfrError, read_cloud, write_cloud
from data_prep.scan import Scan
from pmfr import runtime
from pmfr.inference import Segmenter
from tests.data_prep.test_formats import las_file
from tests.toy import GROUND, POLE, WIRE, toy_scene

SCENE = toy_scene(9)


@pytest.fixture(scope="module")
def segmenter(toy_run):
    return pmfr.load(toy_run)


@pytest.fixture(scope="module")
def labels(segmenter):
    return segmenter.predict(SCENE)


@pytest.fixture
def scan(tmp_path):
    write_cloud(tmp_path / "扫描 1.laz", SCENE)
    return tmp_path / "扫描 1.laz"


@pytest.fixture
def loaded_once(monkeypatch, segmenter):
    """Spares a command the seconds of compiling the same model again."""
    monkeypatch.setattr(Segmenter, "load", lambda *arguments: segmenter)


def test_predictions_use_the_users_codes(segmenter, labels):
    assert segmenter.classes.codes == [GROUND, WIRE, POLE]
    assert np.mean(labels == SCENE.labels) == pytest.approx(segmenter.evaluate([SCENE]).oa)
    assert segmenter.evaluate(SCENE).miou > 0.9


def test_order_offset_and_strays_do_not_change_labels(segmenter):
    noisy = Cloud(np.random.default_rng(0).uniform(0, [8, 6, 5], (4000, 3)), SCENE.rgb)  # Many points are borderline.
    labels, confidence = segmenter.predict_with_confidence(noisy)
    for order in (np.random.default_rng(1).permutation(4000), np.argsort(labels)):
        assert np.array_equal(segmenter.predict_with_confidence(noisy[order])[1], confidence[order])
        assert np.array_equal(segmenter.predict(noisy[order]), labels[order])
    assert np.mean(segmenter.predict(Cloud(noisy.xyz + np.array([38_500_000, 0, 0]), noisy.rgb)) == labels) >= 0.999
    strays = Cloud(np.r_[noisy.xyz, [[5000, 0, 0], [4, 3, -50]]], np.r_[noisy.rgb, noisy.rgb[:2]])
    assert np.array_equal(segmenter.predict(strays)[:-2], labels)


@pytest.mark.parametrize("rows", [np.arange(1), np.zeros(4097, int), np.arange(4095) % 4000, np.arange(2800, 3600, 40)])
def test_any_number_of_points_gets_one_label_each(segmenter, rows):
    labels = segmenter.predict(SCENE[rows])
    assert labels.shape == rows.shape
    assert set(labels) <= {GROUND, WIRE, POLE}


def test_streaming_gives_the_in_memory_labels(segmenter, labels, scan, monkeypatch):
    monkeypatch.setattr("pmfr.inference.CHUNK_POINTS", 500)
    assert np.array_equal(segmenter.predict(Scan(scan, chunk_points=500)), labels)


def test_batch_size_and_precision_hardly_matter(toy_run, labels):
    one, eight = (Segmenter.load(toy_run, "float32", size).predict(SCENE) for size in (1, 8))
    assert np.array_equal(one, eight)
    assert np.mean(one == labels) >= 0.995


def test_the_command_in_a_new_process_adds_two_fields_and_says_nothing_else(toy_run, scan, labels):
    out = scan.with_name("out.laz")
    command = [sys.executable, "-m", "pmfr", "predict", scan, "--model", toy_run / "model.keras", "--out", out]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout.strip(), ended.stderr) == (0, str(out), "")
    assert_las_unchanged(scan, out)
    assert np.array_equal(laspy.read(out).prediction, labels)
    assert 1 / 3 <= laspy.read(out).prediction_confidence.min() <= 1


def assert_las_unchanged(source, written):
    before, after = laspy.read(source), laspy.read(written)
    names = list(before.point_format.dimension_names)
    assert list(after.point_format.dimension_names) == [*names, "prediction", "prediction_confidence"]
    assert all(np.array_equal(before[name], after[name], equal_nan=True) for name in names)
    assert np.array_equal([before.header.scales, before.header.offsets], [after.header.scales, after.header.offsets])
    assert (before.header.version, before.header.parse_crs()) == (after.header.version, after.header.parse_crs())
    records = [[r.record_data_bytes() for r in las.evlrs or [] if r.user_id != "copc"] for las in (before, after)]
    assert records[0] == records[1]


def test_public_las_files_come_out_unchanged(real_data, tmp_path, cli):
    outcome = cli("predict", real_data / "formats/las", "--out", tmp_path / "out", ok=False)
    errors = [line for line in outcome.err.splitlines() if "degrees" in line]
    assert ["epsg_4326" in errors[0], "simple1_4" in errors[1], outcome.status] == [True, True, 1]
    assert len(list((tmp_path / "out").iterdir())) == 9
    for written in (tmp_path / "out").iterdir():
        assert_las_unchanged(real_data / "formats/las" / written.name, written)


def test_feet_get_the_labels_of_metres_and_stay_feet(tmp_path, cli, toy_run, labels, loaded_once):
    colours = dict(zip(("red", "green", "blue"), SCENE.rgb.T, strict=True))
    feet = las_file(tmp_path / "feet.las", SCENE.xyz * 3937 / 1200, crs=2263, **colours)
    cli("predict", feet, "--model", toy_run, "--out", tmp_path / "out.las")
    assert_las_unchanged(feet, tmp_path / "out.las")
    assert np.mean(laspy.read(tmp_path / "out.las").prediction == labels) > 0.99


def test_nan_points_are_kept_without_a_label(tmp_path, cli, toy_run, labels, loaded_once):
    table = np.r_[np.c_[SCENE.xyz + np.array([38_500_000, 0, 0]), SCENE.rgb], [[np.nan, 0, 0, 1, 1, 1]] * 2]
    np.save(tmp_path / "a.npy", table)
    outcome = cli("predict", tmp_path / "a.npy", "--model", toy_run, "--out", tmp_path / "out.csv")
    assert outcome.err.count("warning: ") == outcome.err.count("2 points have NaN") == 1
    written = read_cloud(tmp_path / "out.csv")
    assert np.array_equal(written.xyz, table[:, :3], equal_nan=True)
    assert written.fields["prediction"].tolist() == [*labels, -1, -1]


def test_a_bad_file_in_a_batch_costs_only_itself(tmp_path, cli, toy_run, scan, loaded_once):
    (tmp_path / "0 broken.laz").write_bytes(scan.read_bytes()[:2000])
    write_cloud(tmp_path / "deeper/b.ply", SCENE)
    outcome = cli("predict", tmp_path, "--model", toy_run, "--out", tmp_path / "out", ok=False)
    assert outcome.refused("0 broken.laz")
    assert {path.name for path in tmp_path.glob("out/**/*.*")} == {scan.name, "b.ply"}
    scored = cli("evaluate", toy_run, tmp_path / "0 broken.laz", scan, "--json", ok=False)
    assert scored.refused("0 broken.laz")
    assert json.loads(scored.out)["classes"][str(WIRE)]["points"] == 800


def test_predict_destroys_nothing(tmp_path, cli, toy_run, scan, loaded_once):
    out, predict = tmp_path / "out.laz", ["predict", "--model", toy_run, "--out"]
    assert cli(*predict, scan, scan, "--overwrite", ok=False).refused("replace the input")
    assert cli(*predict, tmp_path, scan, "--overwrite", ok=False).refused("replace an input")
    assert cli(*predict, tmp_path / "a.e57", scan, ok=False).refused("cannot write")
    cli(*predict, out, scan)
    assert cli(*predict, out, scan, ok=False).refused("--overwrite")
    cli(*predict, out, scan, "--overwrite")
    assert cli(*predict, tmp_path / "again.laz", out, ok=False).refused("already has a field", "--field")
    cli(*predict, tmp_path / "again.laz", out, "--field", "second")
    assert {"prediction", "second", "second_confidence"} <= read_cloud(tmp_path / "again.laz").fields.keys()


def test_evaluate_prints_the_promised_keys(cli, toy_run, toy_set, loaded_once):
    facts = json.loads(cli("evaluate", toy_run, toy_set, "--json").out)
    assert facts == json.loads(cli("evaluate", toy_run, toy_set.parent / "scans/test", "--json").out)
    assert all(0.9 < facts[key] <= 1 for key in ("oa", "miou", "f1"))
    assert facts["classes"][str(POLE)].keys() >= {"name", "iou", "precision", "recall", "f1", "points"}
    assert f"mIoU {100 * facts['miou']:.2f}" in cli("evaluate", toy_run, toy_set).out


def test_evaluate_names_what_it_cannot_score(tmp_path, cli, toy_run, loaded_once):
    write_cloud(tmp_path / "raw.laz", Cloud(SCENE.xyz, SCENE.rgb))
    assert cli("evaluate", toy_run, tmp_path / "raw.laz", ok=False).refused("raw.laz", "no labels")
    write_cloud(tmp_path / "grey.laz", Cloud(SCENE.xyz, labels=SCENE.labels))
    assert cli("evaluate", toy_run, tmp_path / "grey.laz", ok=False).refused("grey.laz", "no colour")
    write_cloud(tmp_path / "new.laz", Cloud(SCENE.xyz, SCENE.rgb, np.where(SCENE.labels == WIRE, 65, SCENE.labels)))
    outcome = cli("evaluate", toy_run, tmp_path / "new.laz", "--json")
    assert "65" in outcome.err
    assert json.loads(outcome.out)["oa"] <= 0.8


def rewritten_model(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, json.dumps(change(json.loads(old.read(name)))) if name == "config.json" else old.read(name)
            )
    return target


def test_models_that_are_newer_foreign_or_broken_are_refused(tmp_path, toy_run):
    model = toy_run / "model.keras"
    newer = rewritten_model(model, tmp_path / "a.keras", lambda c: c | {"config": c["config"] | {"format_version": 9}})
    foreign = rewritten_model(model, tmp_path / "b.keras", lambda c: {"module": "os", "class_name": "system"})
    (tmp_path / "c.keras").write_bytes(model.read_bytes()[:5000])
    for path, cause in [
        (newer, "version 9"),
        (foreign, "did not save"),
        (tmp_path / "c.keras", "truncated"),
        (tmp_path, "no such model"),
    ]:
        with pytest.raises(PmfrError, match=cause):
            pmfr.load(path)


def test_plot_draws_labels_predictions_and_bare_clouds(tmp_path, cli, toy_run, scan, loaded_once):
    cli("predict", scan, "--model", toy_run, "--out", tmp_path / "predicted.ply")
    shutil.copy(scan, tmp_path / "$a_{$.laz")
    np.save(tmp_path / "bare.npy", SCENE.xyz)
    np.save(tmp_path / "one.npy", SCENE.xyz[:1])
    heights = []
    for name in ("predicted.ply", "$a_{$.laz", "bare.npy", "one.npy"):
        cli("plot", tmp_path / name, "--out", tmp_path / "p.png", "--overwrite")
        picture = imread(tmp_path / "p.png")
        assert np.ptp(picture[..., :3], axis=2).max() > 0.2
        heights.append(len(picture))
    assert heights[0] > 2 * heights[1]


def test_help_and_info_never_import_keras(scan):
    code = "import sys, atexit; atexit.register(lambda: print('keras' in sys.modules)); import pmfr.__main__"
    for arguments in (["--help"], ["info", scan], ["train", "--help"]):
        ended = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
        assert ended.stdout.endswith("False\n")


def test_doctor_names_an_unused_card(tmp_path, cli, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho NVIDIA T4\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr("pmfr.runtime.gpus", list)
    printed = cli("doctor").out
    assert all(
        words in printed for words in (runtime.start(), "precision", "NVIDIA T4 is present but unused", "a second")
    )
