"""XGBoost grows trees on its OpenMP pool."""

import os
import time

import numpy as np
import xgboost

STEPS = int(os.environ.get("STEPS", "100"))

features = np.random.default_rng(1).random((100_000, 40))
table = xgboost.DMatrix(features, features[:, 0] * features[:, 1])
start = time.perf_counter()
total = xgboost.train({}, table, STEPS).predict(table).mean()
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.3f}")
