"""TensorFlow trains a small network in a compiled graph."""

import tensorflow as tf
from timed import timed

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


def work(steps):
    losses = [float(train()) for _ in range(steps)]
    return f"{losses[-1]:.3f}"


timed(work, 50)
