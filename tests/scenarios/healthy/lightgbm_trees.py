"""LightGBM grows trees in many short OpenMP loops."""

import os
import time

import lightgbm
import numpy as np

STEPS = int(os.environ.get("STEPS", "100"))

features = np.random.default_rng(1).random((100_000, 40))
table = lightgbm.Dataset(features, features[:, 0] * features[:, 1])
start = time.perf_counter()
booster = lightgbm.train({"verbose": -1, "force_col_wise": True}, table, STEPS)
total = booster.predict(features).mean()
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.3f}")
