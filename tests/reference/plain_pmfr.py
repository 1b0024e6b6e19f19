"""PMFR-Net written as the paper gives it, in code that runs on Keras 2.2.4 and on Keras 3.

A block is an N x 1 image, every layer is a stock one, and the pooled feature is tiled. It is the
oracle for the product's network and the baseline of the speed benchmark, so it shares no code with it.
"""

import math

import keras
from keras import layers

ops = getattr(keras, "ops", keras.backend)  # Keras 2 has them in its backend.


def unit(image, width, name, kernel=1, rate=1):
    image = layers.Conv2D(width, (kernel, 1), padding="same", dilation_rate=(rate, 1), name=name + "_conv")(image)
    image = layers.BatchNormalization(epsilon=1e-3, name=name + "_norm")(image)
    return layers.Activation("relu")(image)


def scale_channels(image, scores, channels):
    gate = layers.Reshape((1, 1, channels))(layers.Activation("sigmoid")(scores))
    return layers.Multiply()([image, gate])


def deca(image, channels, name):
    """Equations 3 to 5."""
    t = int((math.log2(channels) + 1) / 2)
    conv = layers.Conv1D(1, t if t % 2 else t + 1, padding="same", use_bias=False, name=name)
    pools = [layers.GlobalMaxPooling2D()(image), layers.GlobalAveragePooling2D()(image)]
    scores = layers.Add()([conv(layers.Reshape((channels, 1))(pool)) for pool in pools])
    return scale_channels(image, scores, channels)


def shda(image, channels, points, name):
    """Equations 1 and 2."""
    hidden = layers.Dense(channels // 8, activation="relu", name=name + "_hidden")
    output = layers.Dense(channels, name=name + "_output")
    pools = [layers.GlobalMaxPooling2D()(image), layers.GlobalAveragePooling2D()(image)]
    image = scale_channels(image, layers.Add()([output(hidden(pool)) for pool in pools]), channels)
    mean = layers.Lambda(lambda x: ops.mean(x, 3, keepdims=True), output_shape=(points, 1, 1))(image)
    peak = layers.Lambda(lambda x: ops.max(x, 3, keepdims=True), output_shape=(points, 1, 1))(image)
    conv = layers.Conv2D(1, (7, 7), padding="same", activation="sigmoid", use_bias=False, name=name + "_point")
    return layers.Multiply()([image, conv(layers.Concatenate()([mean, peak]))])


def pcrm(image, name):
    """Equations 6 to 8."""
    cf = [unit(image, 64, name + "_cf" + str(i + 1), 3, rate) for i, rate in enumerate([1, 2, 4, 8, 16, 32])]
    mf = [layers.Add()([cf[j], cf[j + 1]]) for j in range(5)]
    return layers.Add()([unit(layers.Add()([*mf, cf[0]]), 64, name + "_fuse"), image])


def build(classes=9, points=4096, channels=9):
    """Return the network, from (batch, points, channels) blocks to logits."""
    block = layers.Input((points, channels))
    unit1 = unit(layers.Reshape((points, 1, channels))(block), 64, "unit1")
    unit2 = deca(unit(unit1, 64, "unit2"), 64, "deca2")
    unit3 = unit(unit2, 64, "unit3")
    unit4 = unit(unit3, 128, "unit4")
    unit5 = unit(unit4, 256, "unit5")
    unit6 = unit(unit5, 1024, "unit6")
    pooled = layers.MaxPooling2D((points, 1))(unit6)
    tiled = layers.Lambda(lambda x: ops.tile(x, [1, points, 1, 1]), output_shape=(points, 1, 1024))(pooled)
    unit7 = unit(layers.Concatenate()([shda(unit6, 1024, points, "shda6"), tiled]), 512, "unit7")
    unit8 = deca(unit(layers.Concatenate()([unit7, shda(unit5, 256, points, "shda5")]), 256, "unit8"), 256, "deca8")
    unit9 = unit(layers.Concatenate()([unit8, shda(unit4, 128, points, "shda4")]), 128, "unit9")
    unit10 = unit(unit9, 64, "unit10")
    logits = layers.Conv2D(classes, (1, 1), name="logits")(pcrm(unit10, "pcrm"))
    return keras.Model(block, layers.Reshape((points, classes))(logits))
