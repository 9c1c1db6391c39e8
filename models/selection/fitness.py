"""What every swarm minimises: kappa x kept / total + (1 - kappa) x held-out error."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from models.selection.folds import Split

Errors = Callable[[np.ndarray], np.ndarray]
"""Maps boolean masks (subsets, features) to each subset's classification error."""

_VARIANCE_SMOOTHING = 1e-9  # as in scikit-learn's GaussianNB
_SCORES_AT_ONCE = 2**24


class NaiveBayesErrors:
    """Gaussian naive Bayes, cross-validated, for a whole population in one matrix product.

    Log-likelihoods add over features, so each row's term for each feature is computed only once.
    """

    def __init__(self, features: np.ndarray, labels: np.ndarray, splits: Sequence[Split]) -> None:
        self.labels = np.concatenate([labels[test] for _, test in splits])
        others = int(labels.max())
        # Only differences between classes matter, so class 0 is the zero and is not stored.
        self.terms = np.empty((others, len(self.labels), features.shape[1]), np.float32)
        self.priors = np.empty((others, len(self.labels)), np.float32)
        start = 0
        for train, test in splits:
            rows = slice(start, start + len(test))
            start += len(test)
            counts = np.bincount(labels[train])
            floor = _VARIANCE_SMOOTHING * features[train].var(axis=0).max() or 1.0
            first = _log_densities(features[train[labels[train] == 0]], features[test], floor)
            for label in range(1, others + 1):
                own = _log_densities(features[train[labels[train] == label]], features[test], floor)
                self.terms[label - 1, rows] = own - first
                self.priors[label - 1, rows] = np.log(counts[label] / counts[0])

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        step = max(1, _SCORES_AT_ONCE // self.priors.size)
        return np.concatenate([self._errors(masks[at : at + step]) for at in range(0, len(masks), step)])

    def _errors(self, masks: np.ndarray) -> np.ndarray:
        terms = self.terms.reshape(-1, masks.shape[1])
        odds = (masks.astype(np.float32) @ terms.T).reshape(len(masks), *self.priors.shape) + self.priors
        predicted = odds[:, 0] > 0 if len(self.priors) == 1 else (odds.argmax(1) + 1) * (odds.max(1) > 0)
        return (predicted != self.labels).mean(axis=1)


def _log_densities(members: np.ndarray, rows: np.ndarray, floor: float) -> np.ndarray:
    variance = members.var(axis=0) + floor
    return -0.5 * (np.log(variance) + (rows - members.mean(axis=0)) ** 2 / variance)


def forest_errors(features: np.ndarray, labels: np.ndarray, split: Split, trees: int, seed: int) -> Errors:
    """The paper's choice: a random forest for each subset, scored on one held-out part."""
    train, test = split

    def error(mask: np.ndarray) -> float:
        forest = RandomForestClassifier(trees, random_state=seed)
        forest.fit(features[np.ix_(train, mask)], labels[train])
        return 1 - forest.score(features[np.ix_(test, mask)], labels[test])

    return lambda masks: np.array([error(mask) for mask in masks])


class Fitness:
    """Scores positions, in which a feature is on where its sigmoid exceeds 0.5, and remembers the best."""

    def __init__(
        self, errors: Errors, size: int, kappa: float, *, batch: int, between: Callable[[], None]
    ) -> None:
        """`between` is called after every `batch` subsets, so that a slow search can be cancelled."""
        self._errors, self._kappa, self._batch, self._between = errors, kappa, batch, between
        self.size = size
        self.evaluations = 0
        self.best = np.inf
        self.best_position = np.ones(size, np.float32)

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        masks = positions > 0
        kept = masks.sum(axis=1)
        values = np.full(len(masks), 2.0)  # worse than any subset, so the empty one never wins
        usable = np.flatnonzero(kept)
        for at in range(0, len(usable), self._batch):
            rows = usable[at : at + self._batch]
            values[rows] = self._kappa * kept[rows] / self.size + (1 - self._kappa) * self._errors(
                masks[rows]
            )
            self._between()
        self.evaluations += len(masks)
        if len(usable) and values.min() < self.best:
            self.best, self.best_position = float(values.min()), positions[values.argmin()].copy()
        return values
