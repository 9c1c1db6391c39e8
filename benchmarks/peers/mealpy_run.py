"""Feature selection with mealpy's Grey Wolf and scikit-learn's naive Bayes. Prints fitness calls a second."""

import sys
import time

import numpy as np
from mealpy import GWO, FloatVar
from sklearn.naive_bayes import GaussianNB

stored = np.load(sys.argv[1])
features, labels, folds = stored["features"], stored["labels"], stored["folds"]
parts = [
    (features[folds != fold], labels[folds != fold], features[folds == fold], labels[folds == fold])
    for fold in set(folds)
]
calls = 0


def fitness(position):
    global calls
    calls += 1
    kept = np.flatnonzero(position > 0)
    wrong = sum(
        (GaussianNB().fit(train.take(kept, axis=1), known).predict(test.take(kept, axis=1)) != true).sum()
        for train, known, test, true in parts
    )
    return 0.2 * len(kept) / len(position) + 0.8 * wrong / len(labels)


bounds = FloatVar(lb=[-1.0] * features.shape[1], ub=[1.0] * features.shape[1])
start = time.perf_counter()
GWO.OriginalGWO(epoch=3, pop_size=10).solve(
    {"obj_func": fitness, "bounds": bounds, "minmax": "min", "log_to": None}, seed=0
)
print(calls / (time.perf_counter() - start))
