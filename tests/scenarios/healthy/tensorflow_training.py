"""TensorFlow trains a small network in a compiled graph."""

import os
import time

import tensorflow as tf

STEPS = int(os.environ.get("STEPS", "50"))

inputs = tf.random.stateless_normal((512, 1024), (1, 2))
layers = [tf.Variable(tf.random.stateless_normal((1024, 1024), (3, k)) / 32) for k in range(2)]


@tf.function
def train():
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((tf.tanh(inputs @ layers[0]) @ layers[1] - inputs) ** 2)
    for weights, gradient in zip(layers, tape.gradient(loss, layers), strict=True):
        weights.assign_sub(gradient)
    return loss


train()
start = time.perf_counter()
losses = [float(train()) for _ in range(STEPS)]
print(f"elapsed={time.perf_counter() - start:.3f} checksum={losses[-1]:.3f}")
