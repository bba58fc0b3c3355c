"""scikit-learn cross-validates in joblib's worker processes."""

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from timed import timed

features, labels = make_classification(3000, 20, random_state=1)


def work(steps):
    forest = RandomForestClassifier(steps, random_state=1)
    return f"{cross_val_score(forest, features, labels, cv=8, n_jobs=-1).mean():.4f}"


timed(work, 20)
