import numpy as np
import pytest

import pmfr
from pmfr.layers import Unit
from tests.reference import plain_pmfr

tf = pytest.importorskip("tensorflow")
POINTS = 96


def paired_weights(ours, plain):
    """Our variable, the plain network's, and the part of the latter that ours stands for."""
    whole, pairs = np.s_[...], []

    def unit(layer, name):
        theirs = plain.get_layer(f"{name}_conv").weights + plain.get_layer(f"{name}_norm").weights
        pairs.extend((mine, other, whole) for mine, other in zip(layer.weights[:6], theirs, strict=True))

    for number in range(1, 11):
        unit(ours.get_layer(f"unit{number}"), f"unit{number}")
    refinement = ours.get_layer("refinement")
    for layer in [*refinement.branches, refinement.fuse]:
        unit(layer, f"pcrm_{layer.name}")
    pairs += [(ours.get_layer(f"attention{n}").kernel, plain.get_layer(f"deca{n}").kernel, whole) for n in (2, 8)]
    for number in (4, 5, 6):
        shda = ours.get_layer(f"filter{number}")
        pairs.append((shda.point_kernel, plain.get_layer(f"shda{number}_point").kernel, np.s_[:, 3]))
        for layer, name in [(shda.hidden, "hidden"), (shda.scores, "output")]:
            theirs = plain.get_layer(f"shda{number}_{name}").weights
            pairs += [(mine, other, whole) for mine, other in zip(layer.weights, theirs, strict=True)]
    pairs += [(*both, whole) for both in zip(*(m.get_layer("logits").weights for m in (ours, plain)), strict=True)]
    return pairs


@pytest.fixture(scope="module")
def networks():
    import keras

    keras.utils.set_random_seed(0)
    ours, plain, rng = pmfr.build_model("pmfr", 9, POINTS, 9), plain_pmfr.build(9, POINTS, 9), np.random.default_rng(0)
    pairs = paired_weights(ours, plain)
    for mine, theirs, part in pairs:
        if len(theirs.shape) == 1:
            theirs.assign(theirs.numpy() + rng.uniform(-0.2, 0.2, theirs.shape))
        mine.assign(theirs.numpy()[part].reshape(mine.shape))
    assert {id(mine) for mine, _, _ in pairs} >= set(map(id, ours.trainable_weights))
    return ours, plain, pairs


def step_off_the_kinks(plain, pairs, blocks, training):
    """Shifts each channel until zero lies midway between two of its values.

    A ReLU's slope jumps at zero, so rounding there would decide whether a whole point adds to the gradient.
    """
    import keras

    our_weight = {id(theirs): mine for mine, theirs, _ in pairs}
    for norm in (layer for layer in plain.layers if layer.name.endswith("_norm")):
        values = keras.Model(plain.input, norm.output)(blocks, training=training).numpy()
        above = values.min((0, 1, 2), where=values > 0, initial=0.1)
        below = values.max((0, 1, 2), where=values <= 0, initial=-0.1)
        norm.beta.assign_sub((above + below) / 2)
        our_weight[id(norm.beta)].assign(norm.beta)


def logits_and_gradients(model, variables, blocks, labels, training, xla=False):
    def compute():
        with tf.GradientTape() as tape:
            logits = model(blocks, training=training)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        return logits, tape.gradient(loss, variables)

    return (tf.function(compute, jit_compile=True, autograph=False) if xla else compute)()


@pytest.mark.parametrize(("training", "xla"), [(False, False), (True, False), (True, True)])
def test_logits_and_gradients_equal_the_plain_networks(networks, training, xla):
    ours, plain, pairs = networks
    rng, pairs = np.random.default_rng(1), [pair for pair in pairs if pair[0].trainable]
    blocks, labels = rng.normal(size=(3, POINTS, 9)).astype(np.float32), rng.integers(9, size=(3, POINTS))
    blocks[0] = blocks[0, np.arange(POINTS) // 3]  # A sparse block repeats its points, so every maximum is a tie.
    step_off_the_kinks(plain, pairs, blocks, training)
    logits, gradients = logits_and_gradients(ours, [p[0] for p in pairs], blocks, labels, training, xla)
    expected, plain_gradients = logits_and_gradients(plain, [p[1] for p in pairs], blocks, labels, training)
    assert np.abs(logits - expected).max() < 1e-4
    for (mine, _, part), gradient, theirs in zip(pairs, gradients, plain_gradients, strict=True):
        assert np.abs(gradient - theirs.numpy()[part].reshape(mine.shape)).max() < 1e-4, mine.path


@pytest.mark.parametrize("width", [4, 32])
def test_moving_averages_keep_nothing_of_their_start_values(width):
    unit, x = Unit(width), np.random.default_rng(0).normal(5, 3, (4, 50, 3)).astype(np.float32)
    trained = unit(x, training=True)
    assert np.allclose(unit(x, training=False), trained, atol=1e-4)
