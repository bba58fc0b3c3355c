"""LightGBM grows trees in many short OpenMP loops."""

import lightgbm
import numpy as np
from timed import timed

features = np.random.default_rng(1).random((100_000, 40))
table = lightgbm.Dataset(features, features[:, 0] * features[:, 1])


def work(steps):
    booster = lightgbm.train({"verbose": -1, "force_col_wise": True}, table, steps)
    return f"{booster.predict(features).mean():.3f}"


timed(work, 100)
