"""What every registered model must do."""

import os
import subprocess
import sys
from dataclasses import asdict

import keras
import numpy as np
import pytest

import pmfr
from data_prep.classes import ClassTable
from data_prep.objects import object_points
from pmfr import layers
from pmfr.models import Network, find_model, model_names
from pmfr.training.loop import compile_model
from tests.toy import toy_object, toy_scene

# Trainable parameters for 9 channels, with the number of classes that they are stated for.
PARAMETERS = {
    "pmfr": (9, 1_986_091),
    "pointsimplenet": (9, 1_540_745),
    "pointsimplenet-eca": (9, 1_540_753),
    "pointsimplenet-deca": (9, 1_540_753),
    "pointsimplenet-skip": (9, 1_622_665),
    "pointsimplenet-skip-eca": (9, 1_622_680),
    "pointsimplenet-skip-shda": (9, 1_906_915),
    "pointsimplenet-aspp": (9, 1_640_393),
    "pointsimplenet-pcrm": (9, 1_619_913),
    "pointnet": (13, 1_174_669),
    "pointnet2": (13, 968_941),
    "dgcnn": (13, 985_677),
    # No count is published. PMFR-Net's 1,907,183 without PCRM, 9,651 in six more units and a DECA, and 983,104 in
    # four transposed convolutions.
    "mff-a": (13, 1_907_183 + 9_651 + 983_104),
    # Our own network: the count guards the packaged model's weights.
    "spannet": (9, 374_105),
    # For 3 channels. The paper's own has no published count: PointNet++ SSG's, with the narrower head.
    "pointnet2-ssg": (40, 1_475_688),
    "pointnet-classifier": (40, 3_480_049),
    "pointnet2-bn": (40, 1_108_968),
    "pointnet2-gn": (40, 1_108_968),
}


def small_batch(name):
    """A narrow model, and eight blocks of the toy scene, or eight toy objects, with their class indices."""
    kind, classes = find_model(name).sampler, ClassTable.from_names("abc")
    if kind.labels_objects:
        sampler, kinds = kind(points=32), ["line", "tower", "ground"]
        samples = [sampler.sample(object_points(toy_object(kinds[seed % 3], seed)), seed % 3) for seed in range(8)]
    else:
        sampler, scene = kind(points=256) if name == "spannet" else kind(points=64, block_size=4), toy_scene(0, 900)
        samples = sampler.labelled_samples(scene, np.unique(scene.labels, return_inverse=True)[1], training=True)
    data, labels = map(np.concatenate, zip(*samples, strict=True))
    metadata = {"classes": classes.to_dict(), "sampler": asdict(sampler), "recipe_assumed": False}
    keras.utils.set_random_seed(0)
    chosen = np.linspace(0, len(data) - 1, 8).astype(int)
    model = Network(name, 3, sampler.points, sampler.channels, {"width": 0.1}, metadata)
    return model, *sampler.batch((data[chosen], labels[chosen]))


def in_new_process(code, *arguments, **environment):
    ended = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], env=os.environ | environment, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr[-3000:]
    return ended.stdout


@pytest.mark.parametrize("name", model_names())
def test_the_parameter_count(name):
    classes, count = PARAMETERS[name]
    model = pmfr.build_model(name, classes=classes, points=4096, channels=find_model(name).sampler.channels)
    assert isinstance(model, keras.Function)
    assert model.output_shape == (None, 1 if find_model(name).sampler.labels_objects else 4096, classes)
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == count


@pytest.fixture(scope="module")
def overfitted(tmp_path_factory):
    """Each model's accuracy on its batch, and how far its logits are from that after a reload, by batch size."""
    folder, accuracy = tmp_path_factory.mktemp("models"), {}
    for name in model_names():
        model, inputs, labels = small_batch(name)
        compile_model(model, keras.optimizers.Adam(3e-3), xla=False)
        for _ in range(60):
            model.train_on_batch(inputs, labels)
        logits = np.asarray(model(inputs))
        accuracy[name] = np.mean(logits.argmax(-1) == labels)
        model.save(folder / f"{name}.keras")
        np.savez(folder / f"{name}.npz", logits, *keras.tree.flatten(inputs))
    reload = """
import sys, pathlib, keras, numpy as np, pmfr.models
for path in pathlib.Path(sys.argv[1]).glob("*.keras"):
    model = keras.saving.load_model(path, safe_mode=True, compile=False)
    expected, *inputs = np.load(path.with_suffix(".npz")).values()
    for size in (1, 8):
        batch = [each[:size] for each in inputs]
        print(path.stem, np.abs(model(batch if len(batch) > 1 else batch[0]) - expected[:size]).max())
"""
    return accuracy, [line.split() for line in in_new_process(reload, folder).splitlines()]


@pytest.mark.parametrize("name", model_names())
def test_it_overfits_saves_reloads_and_ignores_the_batch_size(overfitted, name):
    accuracy, differences = overfitted
    assert accuracy[name] > 0.95
    assert [float(difference) < 1e-4 for model, difference in differences if model == name] == [True, True]


def test_every_model_takes_a_step_with_jax_and_without_tensorflow():
    step = """
import sys
sys.modules["tensorflow"] = None
import keras, numpy as np
from tests.pmfr.test_models import compile_model, model_names, small_batch
for name in model_names():
    model, inputs, labels = small_batch(name)
    compile_model(model, keras.optimizers.SGD(0.01))
    before = model.get_weights()[0]
    for _ in range(2):  # A T-Net ends in zeros, so its first layer gets no gradient at the first step.
        assert np.isfinite(model.train_on_batch(inputs, labels))
    assert not np.array_equal(before, model.get_weights()[0])
    print(keras.backend.backend(), name)
"""
    printed = in_new_process(step, KERAS_BACKEND="jax")
    assert printed.splitlines() == [f"jax {name}" for name in model_names()]


def test_a_step_on_two_devices_gives_the_weights_of_a_step_on_one():
    pytest.importorskip("tensorflow")
    compare = """
import tensorflow as tf
tf.config.set_visible_devices([], "GPU")
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
import keras, numpy as np
from pmfr import runtime
from tests.pmfr.test_models import compile_model, small_batch
assert (runtime.devices_sharing(8), runtime.devices_sharing(7)) == (2, 1)
weights = []
for devices in (1, 2):
    with runtime.on_devices(devices):
        model, inputs, labels = small_batch("pmfr")
        compile_model(model, keras.optimizers.SGD(0.01), xla=False)
    before = np.concatenate([each.ravel() for each in model.get_weights()])
    batches = runtime.for_fit(iter([(inputs, labels, 0.5 + labels.astype("float32"))]))
    model.fit(batches, steps_per_epoch=1, shuffle=False, verbose=0)
    weights.append(np.concatenate([each.ravel() for each in model.get_weights()]))
# One moving variance is near 20, where float32 steps by 2e-6, so values over 1 are compared in proportion.
print(np.abs(weights[0] - before).max(), (np.abs(weights[0] - weights[1]) / np.abs(weights[0]).clip(1)).max())
"""
    moved, difference = map(float, in_new_process(compare, KERAS_BACKEND="tensorflow").split())
    assert moved > 0.01
    assert difference < 1e-5


@pytest.mark.parametrize(
    "layer", [layers.Unit(8, 3, 2), layers.SHDA(4, 5), layers.PCRM([1, 3]), layers.ASPP([2]), layers.DECA()]
)
def test_layers_round_trip_through_their_config(layer):
    again = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    assert type(again) is type(layer)
    assert again.get_config() == layer.get_config()


def test_dropout_drops_its_rate_independently_each_step():
    layer, ones = layers.Dropout(0.3, seed=1), np.ones((4, 256, 64), np.float32)
    first, second = (np.asarray(layer(ones, training=True)) for _ in range(2))
    assert (np.mean(first == 0), first.mean()) == pytest.approx((0.3, 1), abs=0.01)
    for other in (second, *(np.roll(first, 1, axis) for axis in range(3))):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02
    assert np.array_equal(layer(ones), ones)


def test_a_users_own_network_is_found_through_its_entry_point(tmp_path, monkeypatch, cli, toy_set, own_package):
    assert cli("train", toy_set, "--out", tmp_path / "run", "--model", "mine", ok=False).refused("mine", "pointnet")
    monkeypatch.syspath_prepend(own_package)
    cli("train", toy_set, "--out", tmp_path / "run", "--model", "mine", "--steps", 3)
    assert pmfr.load(tmp_path / "run").model.name == "mine"
