"""TensorFlow reports one CPU device and one replica while it uses every core."""

import os
import time

import tensorflow as tf

INTRA_OP = int(os.environ.get("INTRA_OP", "0"))
STEPS = int(os.environ.get("STEPS", "50"))

tf.config.threading.set_intra_op_parallelism_threads(INTRA_OP)
replicas = tf.distribute.MirroredStrategy().num_replicas_in_sync
matrix = tf.fill((2048, 2048), 0.5)
start = time.perf_counter()
total = sum(float(tf.matmul(matrix, matrix)[0, 0]) for _ in range(STEPS))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.0f} replicas={replicas}")
