"""What the population searches share: the scikit-learn interface, the fitness and the bounds."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from models.errors import InputError
from models.progress import Progress, no_progress
from models.selection.fitness import Errors, Fitness, NaiveBayesErrors, forest_errors
from models.selection.folds import grouped_splits

LOWER, UPPER = -1.0, 1.0
FITNESS_FOLDS = 3


class SwarmSelector(SelectorMixin, BaseEstimator):
    """Searches for the subset with the lowest `kappa` x kept / total + (1 - `kappa`) x error.

    The error is held out within the rows given to `fit`. After it, `convergence_` holds the best fitness
    at the start and after each iteration, and `evaluations_` counts the subsets that were scored.
    """

    def __init__(
        self,
        *,
        population: int = 260,
        iterations: int = 120,
        kappa: float = 0.2,
        fitness: str = "naive-bayes",
        trees: int = 25,
        random_state: int | None = None,
    ) -> None:
        self.population = population
        self.iterations = iterations
        self.kappa = kappa
        self.fitness = fitness
        self.trees = trees
        self.random_state = random_state

    def fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None, progress: Progress = no_progress
    ) -> Self:
        """Rows that share a value in `groups` stay on one side of every split."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError("Selection needs two or more classes, and there is one class.")
        self._check_parameters()
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        curve: list[float] = []
        fitness = Fitness(
            self._errors(X, labels, np.arange(len(X)) if groups is None else np.asarray(groups), seed),
            X.shape[1],
            self.kappa,
            batch=1024 if self.fitness == "naive-bayes" else 1,
            between=lambda: progress("selecting features", len(curve) / (self.iterations + 1)),
        )
        rng = np.random.default_rng(seed)
        positions = uniform(rng, (self.population, X.shape[1]), LOWER, UPPER)
        values = fitness(positions)
        curve.append(fitness.best)
        search = self._search(positions, values, fitness, rng)
        for _ in range(self.iterations):
            next(search)
            curve.append(fitness.best)
        self.support_ = fitness.best_position > 0
        self.convergence_ = np.array(curve)
        self.evaluations_ = fitness.evaluations
        return self

    @abstractmethod
    def _search(
        self, positions: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
    ) -> Iterator[None]:
        """Move the population, yielding after each iteration."""

    def _errors(self, features: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> Errors:
        splits = grouped_splits(labels, groups, FITNESS_FOLDS, seed)
        if self.fitness == "naive-bayes":
            return NaiveBayesErrors(features, labels, splits)
        return forest_errors(features, labels, splits[0], self.trees, seed)

    def _check_parameters(self) -> None:
        if self.fitness not in ("naive-bayes", "random-forest"):
            raise InputError(f"`fitness` is 'naive-bayes' or 'random-forest', not {self.fitness!r}.")
        if self.population < 4 or self.iterations < 1 or not 0 <= self.kappa <= 1:
            raise InputError("A search needs a `population` of 4 or more, an iteration, and `kappa` in 0..1.")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def uniform(rng: np.random.Generator, shape: tuple[int, ...], low: float = 0, high: float = 1) -> np.ndarray:
    return low + (high - low) * rng.random(shape, np.float32)


def bounded(positions: np.ndarray) -> np.ndarray:
    return np.clip(positions, LOWER, UPPER, out=positions)


def fittest(count: int, *pools: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The `count` best of several (positions, values), best first. Earlier pools win ties."""
    positions, values = (np.concatenate(part) for part in zip(*pools, strict=True))
    order = np.argsort(values, kind="stable")[:count]
    return positions[order], values[order]
