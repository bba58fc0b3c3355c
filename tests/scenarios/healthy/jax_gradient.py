"""JAX descends a gradient with a compiled step."""

import jax
import jax.numpy as jnp
from timed import timed

inputs = jnp.sin(jnp.arange(1024 * 1024.0)).reshape(1024, 1024)


def loss(weights):
    return jnp.mean((jnp.tanh(inputs @ weights) - inputs) ** 2)


step = jax.jit(lambda weights: weights - 0.01 * jax.grad(loss)(weights))
weights = step(jnp.zeros((1024, 1024))).block_until_ready()


def work(steps):
    trained = weights
    for _ in range(steps):
        trained = step(trained).block_until_ready()
    return f"{float(loss(trained)):.3f}"


timed(work, 40)
