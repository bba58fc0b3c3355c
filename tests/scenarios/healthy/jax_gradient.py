"""JAX descends a gradient with a compiled step."""

import os
import time

import jax
import jax.numpy as jnp

STEPS = int(os.environ.get("STEPS", "40"))

inputs = jnp.sin(jnp.arange(1024 * 1024.0)).reshape(1024, 1024)


def loss(weights):
    return jnp.mean((jnp.tanh(inputs @ weights) - inputs) ** 2)


step = jax.jit(lambda weights: weights - 0.01 * jax.grad(loss)(weights))
weights = step(jnp.zeros((1024, 1024))).block_until_ready()
start = time.perf_counter()
for _ in range(STEPS):
    weights = step(weights).block_until_ready()
print(f"elapsed={time.perf_counter() - start:.3f} checksum={float(loss(weights)):.3f}")
