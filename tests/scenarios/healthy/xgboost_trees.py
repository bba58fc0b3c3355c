"""XGBoost grows trees on its OpenMP pool."""

import numpy as np
import xgboost
from timed import timed

features = np.random.default_rng(1).random((100_000, 40))
table = xgboost.DMatrix(features, features[:, 0] * features[:, 1])


def work(steps):
    return f"{xgboost.train({}, table, steps).predict(table).mean():.3f}"


timed(work, 100)
