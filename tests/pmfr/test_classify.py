import csv
import json
import shlex

import keras
import numpy as np
import pytest

import pmfr
from data_prep import Cloud, read_cloud, write_cloud
from data_prep.datasets.objects import ObjectSet
from pmfr.layers import Unit
from pmfr.training.optimisers import optimiser
from pmfr.training.presets import recipe_for
from tests.conftest import examples, run_main
from tests.toy import toy_object, write_modelnet, write_objects

KINDS = ["ground", "line", "tower"]


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """The folder in which the manual's commands have run."""
    folder = tmp_path_factory.mktemp("classify")
    write_modelnet(folder / "modelnet40", "hdf5")
    write_objects(folder / "objects", KINDS, 12)
    for kind in KINDS:
        write_cloud(folder / f"cuttings/{kind}.laz", toy_object(kind, 50))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in examples("docs/classifying.md", "sh")[0].splitlines():
            quick = ["--preset", "demo", "--steps", 60 if "--init" in line else 3, "--epochs", 1, "--batch-size", 4]
            assert run_main("pmfr", *shlex.split(line, comments=True)[1:], *quick * ("classify train" in line)) == 0
    return folder


def test_a_fine_tuned_model_scores_and_predicts(manual, cli, monkeypatch):
    scores = json.loads(
        cli("classify", "evaluate", manual / "run", manual / "objects", "--subset", "all", "--json").out
    )
    assert (scores["classes"], np.sum(scores["confusion"], 1).tolist()) == (KINDS, [12] * 3)
    assert scores["accuracy"] == np.trace(scores["confusion"]) / 36 > 0.9
    rows = list(csv.DictReader((manual / "classes.csv").read_text().splitlines()))
    assert [(row["file"], row["class"]) for row in rows] == [(f"cuttings/{kind}.laz", kind) for kind in KINDS]
    monkeypatch.chdir(manual)
    exec(*examples("docs/classifying.md", "python"), names := {})
    assert (names["name"], names["confidence"]) == ("tower", pytest.approx(float(rows[2]["confidence"]), abs=1e-3))


def test_training_objects_are_never_scored_as_test_objects(manual, tmp_path, cli):
    """Saved again with fewer decimals, every object is drawn afresh."""
    trained = ObjectSet(manual / "objects").split("train")
    for scene in trained:
        write_cloud(tmp_path / scene.name, Cloud(read_cloud(manual / "objects" / scene.name).xyz.round(2)))
    outcome = cli("classify", "evaluate", manual / "run", tmp_path, ok=False)
    assert "test objects are left out" in outcome.err
    assert outcome.refused("no test objects")


def test_bad_objects_are_named_and_the_others_classed(manual, tmp_path, cli):
    (tmp_path / "empty.txt").touch()
    write_cloud(tmp_path / "three.ply", Cloud(np.eye(3)))
    write_cloud(tmp_path / "=sparse.ply", toy_object("tower", 0, 20))
    outcome = cli("classify", "predict", manual / "run", tmp_path, ok=False)
    assert outcome.status == 1
    assert "empty.txt: the file is empty" in outcome.err
    assert "three.ply: has 3 distinct points" in outcome.err
    assert outcome.out.splitlines()[1].startswith(str(tmp_path / "=sparse.ply"))


def test_classes_of_one_file_each_train_but_have_nothing_to_test(tmp_path, cli, tiny_networks):
    objects = write_objects(tmp_path / "objects", KINDS, 1)
    assert "3 train, 0 val, 0 test" in cli("classify", "train", objects, "--out", tmp_path / "run", "--epochs", 2).err
    assert cli("classify", "evaluate", tmp_path / "run", objects, ok=False).refused("--subset all")
    others = write_objects(tmp_path / "others", ["bush"], 1)
    assert cli("classify", "evaluate", tmp_path / "run", others, "--subset", "all", ok=False).refused("no class bush")
    assert cli("classify", "train", others, "--out", tmp_path / "one", ok=False).refused("two or more")


def test_the_wrong_kind_of_model_is_refused(manual, tmp_path, cli):
    scan, train = manual / "cuttings/line.laz", ["classify", "train", manual / "objects", "--out", tmp_path / "run"]
    assert cli("predict", scan, "--model", manual / "run", "--out", tmp_path, ok=False).refused("pmfr classify")
    assert cli("classify", "predict", "packaged", scan, ok=False).refused("labels each point")
    assert cli(*train, "--model", "pmfr", ok=False).refused("labels each point")
    assert cli(*train, "--model", "pointnet2-bn", "--batch-size", 1, ok=False).refused("--batch-size of 2")


def test_group_norm_agrees_with_keras_in_value_and_gradient():
    tf = pytest.importorskip("tensorflow")

    rng = np.random.default_rng(0)
    x, unit = tf.constant(rng.normal(3, 1, (2, 5, 7, 6)), "float32"), Unit(64, norm="group")
    unit.build(x.shape)
    for weight in (unit.bias, unit.gamma, unit.beta):
        weight.assign(rng.normal(size=64))
    with tf.GradientTape(persistent=True) as tape:
        ours = unit(x, training=True)
        normed = keras.layers.GroupNormalization(32, epsilon=1e-5)(x @ unit.kernel[0] + unit.bias)
        theirs = keras.ops.relu(normed * unit.gamma + unit.beta)
    assert np.allclose(ours, theirs, atol=1e-4)
    for mine, reference in zip(*(tape.gradient(y, unit.trainable_weights) for y in (ours, theirs)), strict=True):
        assert np.allclose(mine, reference, atol=2e-3, rtol=1e-3)


def test_pytorchs_batch_norm_tracks_the_unbiased_variance():
    x, unit = np.random.default_rng(0).normal(size=(2, 1, 6)).astype(np.float32), Unit(8, norm="torch-batch")
    unit(x, training=True)
    assert np.allclose(unit.moving_variance, (x[:, 0] @ unit.kernel.numpy()[0]).var(0, ddof=1), atol=1e-5)


@pytest.mark.parametrize(
    ("stage", "rates"),
    [
        ("pre-training", {19: 1e-3, 20: 7e-4, 199: 1e-3 * 0.7**9}),
        ("fine-tuning", {4: 5e-4 * np.log(2), 9: 1e-3 * np.log(2), 99: 1e-3 * np.log(2) * 0.99**90}),
    ],
)
def test_the_paper_presets_are_the_papers_recipes(stage, rates):
    recipe, model = recipe_for("paper", stage), pmfr.build_model("pointnet2-gn", 4, 32, 3, width=0.1)
    assert (recipe.points, recipe.batch_size) == (1024, 24)
    optimizer = optimiser(recipe, recipe.epochs, model)
    for epoch, rate in rates.items():
        optimizer.iterations.assign(epoch)
        assert float(optimizer.learning_rate) == pytest.approx(rate, rel=1e-4)
    squares = sum(np.square(weight).sum() for weight in model.trainable_weights)
    assert float(sum(model.losses)) * np.log(2) == pytest.approx(5e-5 * squares, rel=1e-4)
