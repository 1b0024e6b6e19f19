import json

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmfr
from data_prep import Cloud, read_cloud, write_cloud
from data_prep.classes import OCS
from data_prep.simulate.scenes import simulate_scene
from data_prep.simulate.varied import HELD_OUT, varied_scene
from data_prep.voxels import VoxelSampler
from pmfr.inference import shared_segmenter
from pmfr.model_file import PACKAGED
from tests.conftest import examples
from tests.toy import toy_scene


@pytest.fixture(scope="module")
def packaged():
    return shared_segmenter(PACKAGED, "auto", None)


@pytest.fixture(scope="module")
def scene():
    return simulate_scene(5, 0, True, 0.05)[0]


@given(st.integers(0, 99), st.sampled_from([10, 300, 4000]))
def test_each_voxel_is_in_one_core_and_every_index_is_of_a_real_point(seed, points):
    sampler = VoxelSampler(points=256)
    thinned, stand_in = sampler.thin(cloud := toy_scene(seed, points))
    assert np.abs(thinned.xyz[stand_in] + cloud.xyz.min(0) - cloud.xyz).max() <= 4 * sampler.voxel
    crops = list(sampler.cut(thinned, np.arange(len(thinned)), training=False))
    inputs, rows = sampler.batch(tuple(map(np.concatenate, zip(*crops, strict=True))))
    assert np.array_equal(np.sort(rows[rows >= 0]), np.arange(len(thinned)))
    assert all(np.isfinite(each).all() for each in inputs)
    assert inputs[2].max() < min(256, len(thinned))


def test_the_voxel_follows_the_density():
    ground = np.random.default_rng(0).random((20_000, 3)) * [1, 1, 0]
    assert [VoxelSampler.fit([Cloud(ground * side)]).voxel for side in (2, 20, 200)] == [0.02, 0.05, 0.5]


def test_the_packaged_model_is_the_default_and_is_small(tmp_path, cli, scene):
    write_cloud(tmp_path / "a.laz", Cloud(scene.xyz, labels=scene.labels))
    cli("predict", tmp_path / "a.laz", "--out", tmp_path / "b.laz")
    assert np.mean(read_cloud(tmp_path / "b.laz").fields["prediction"] == scene.labels) > 0.97
    scores = json.loads(cli("evaluate", "packaged", tmp_path / "a.laz", "--json").out)
    assert [each["name"] for each in scores["classes"].values()] == OCS.names
    assert scores["miou"] > 0.85
    assert PACKAGED.stat().st_size < 5e6


def test_it_is_blind_to_order_offset_and_strays(packaged, scene):
    labels, order = packaged.predict(scene), np.random.default_rng(0).permutation(len(scene))
    assert np.array_equal(packaged.predict(scene[order]), labels[order])
    assert np.mean(packaged.predict(Cloud(scene.xyz + np.array([38e6, 0, 0]))) == labels) > 0.999
    strays = np.r_[scene.xyz, scene.xyz[:1] + 5000, [[np.nan, 0, 0]]]
    assert np.array_equal(packaged.predict(Cloud(strays))[np.r_[: len(scene), -1]], np.r_[labels, -1])
    assert len(packaged.predict(scene[:1])) == 1


def test_it_carries_over_to_kinds_of_line_that_it_never_saw(packaged):
    assert packaged.evaluate(varied_scene(5, 0, kind) for kind in HELD_OUT).miou > 0.8


def test_it_finds_the_contact_wire_in_a_real_scan(packaged, real_data):
    cloud, angle = read_cloud(real_data / "railway/ltu_dataset1.npy"), np.radians(78.35)
    labels, (x, y, z) = packaged.predict(cloud), cloud.xyz.T
    wire = (np.abs(y * np.cos(angle) - x * np.sin(angle) + 13.53) < 0.6) & (np.abs(z - 67.0) < 0.12)
    assert np.mean(labels[wire] == 8) > 0.9
    assert np.mean(labels[z < 62] == 6) > 0.99


def test_fine_tuning_as_the_model_card_says_keeps_what_it_knows(tmp_path, monkeypatch, cli, scene):
    monkeypatch.chdir(tmp_path)
    write_cloud("spans/a.laz", scene)
    write_cloud("spans/b.laz", simulate_scene(5, 1, False, 0.05)[0])
    prepare, train, predict = (line.split()[1:] for line in examples("docs/model-card.md", "sh")[0].splitlines())
    cli(*prepare)
    assert "kept the outputs of 9" in cli(*train, "--steps", 2, "--batch-size", 1).err
    cli(*predict)
    labelled = read_cloud("labelled.laz")
    assert np.mean(labelled.fields["prediction"] == labelled.labels) > 0.9


def test_onnx_runtime_as_the_model_card_says_gives_the_same_labels(tmp_path, monkeypatch, cli, packaged, scene):
    pytest.importorskip("tensorflow", reason="Keras exports to ONNX through it")
    monkeypatch.chdir(tmp_path)
    write_cloud("scan.laz", scene)
    cli("export", "packaged", "--out", "catenary.onnx")
    exec(*examples("docs/model-card.md", "python"), names := {})
    assert np.mean(names["codes"] == packaged.predict(read_cloud("scan.laz"))) >= 0.999


def test_a_block_model_exports_too(tmp_path, cli, toy_run):
    pytest.importorskip("tensorflow", reason="Keras exports to ONNX through it")
    cli("export", toy_run, "--out", tmp_path / "model.onnx")
    session, segmenter = onnxruntime.InferenceSession(tmp_path / "model.onnx"), pmfr.load(toy_run, "float32")
    index, _ = segmenter.sampler.label(toy_scene(9), lambda blocks: session.run(None, {"blocks": blocks})[0], 1)
    assert np.mean(np.array(segmenter.classes.codes)[index] == segmenter.predict(toy_scene(9))) >= 0.999
