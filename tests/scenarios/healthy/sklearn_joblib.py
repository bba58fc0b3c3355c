"""scikit-learn cross-validates in joblib's worker processes."""

import os
import time

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

STEPS = int(os.environ.get("STEPS", "20"))

features, labels = make_classification(3000, 20, random_state=1)
forest = RandomForestClassifier(STEPS, random_state=1)
start = time.perf_counter()
scores = cross_val_score(forest, features, labels, cv=8, n_jobs=-1)
print(f"elapsed={time.perf_counter() - start:.3f} checksum={scores.mean():.4f}")
