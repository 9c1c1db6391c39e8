"""Classifiers on features. Each is fitted to plain arrays, which are all that prediction and storage need."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.utils.extmath import randomized_svd

Arrays = dict[str, np.ndarray]

_COMPONENTS = 256
_LANDMARKS = 2000
_RIDGE = 0.3
_TREES = 200


@dataclass(frozen=True)
class Head:
    kind: str
    arrays: Arrays

    def logits(self, features: np.ndarray) -> np.ndarray:
        """(rows, classes), on a scale that calibration corrects."""
        scaled = (features - self.arrays["mean"]) / self.arrays["scale"]
        return _KINDS[self.kind][1](self.arrays, scaled.astype(np.float32))


def fit_head(kind: str, features: np.ndarray, labels: np.ndarray, seed: int) -> Head:
    """`labels` holds every class from 0 up."""
    mean, scale = standardisation(features)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        arrays = _KINDS[kind][0](((features - mean) / scale).astype(np.float32), labels, seed)
    return Head(kind, {"mean": mean, "scale": scale, **arrays})


def standardisation(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A floor on the scale stops a feature that hardly varies in training from ruling new images."""
    spread = features.std(axis=0)
    return features.mean(axis=0), np.maximum(spread, 0.1 * spread.mean() or 1.0)


def principal_axes(centred: np.ndarray, count: int, seed: int) -> np.ndarray:
    """(features, axes), in half precision: they are the bulk of a stored classifier."""
    axes = randomized_svd(centred, min(count, *centred.shape), n_iter=2, random_state=seed)[2]
    return axes.T.astype(np.float16).astype(np.float32)


def _fit_kernel(features: np.ndarray, labels: np.ndarray, seed: int) -> Arrays:
    """Kernel ridge regression on the angles between images, through at most `_LANDMARKS` of them."""
    axes = principal_axes(features, _COMPONENTS, seed)
    points = _directions(features, axes)
    landmarks = points[np.random.default_rng(seed).permutation(len(points))[:_LANDMARKS]]
    landmarks = landmarks.astype(np.float16).astype(np.float32)
    targets = np.eye(labels.max() + 1)[labels]
    prior = targets.mean(axis=0)
    across, among = (_similarity(each.astype(float), landmarks.astype(float)) for each in (points, landmarks))
    system = across.T @ across + _RIDGE * among + 1e-6 * np.eye(len(among))
    weights = linalg.cho_solve(linalg.cho_factor(system), across.T @ (targets - prior))
    return {"axes": axes, "landmarks": landmarks, "weights": weights, "prior": prior}


def _kernel_logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    similarity = _similarity(_directions(features, arrays["axes"]), arrays["landmarks"])
    return 4 * (similarity @ arrays["weights"] + arrays["prior"])


def _directions(features: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return features @ axes / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-12)


def _similarity(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return np.exp(3 * (points @ landmarks.T - 1))


def _fit_logistic(features: np.ndarray, labels: np.ndarray, seed: int) -> Arrays:
    fitted = LogisticRegression(C=20 / features.shape[1], max_iter=300).fit(features, labels)
    return _layers([fitted.coef_.T], [fitted.intercept_])


def _fit_mlp(features: np.ndarray, labels: np.ndarray, seed: int) -> Arrays:
    fitted = MLPClassifier(alpha=1.0, max_iter=60, tol=1e-2, n_iter_no_change=5, random_state=seed)
    fitted.fit(features, labels)
    return _layers(fitted.coefs_, fitted.intercepts_)


def _layers(kernels: list[np.ndarray], biases: list[np.ndarray]) -> Arrays:
    return {
        f"{name}{depth}": array
        for name, arrays in (("kernel", kernels), ("bias", biases))
        for depth, array in enumerate(arrays)
    }


def _layered_logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    values = features @ arrays["kernel0"] + arrays["bias0"]
    if "kernel1" in arrays:
        values = np.maximum(values, 0) @ arrays["kernel1"] + arrays["bias1"]
    # For two classes scikit-learn keeps only the second one's log-odds.
    return np.hstack([np.zeros_like(values), values]) if values.shape[1] == 1 else values


def _fit_forest(features: np.ndarray, labels: np.ndarray, seed: int) -> Arrays:
    """All trees in one table of nodes, in which a leaf's children are the leaf itself."""
    forest = RandomForestClassifier(_TREES, random_state=seed, n_jobs=-1).fit(features, labels)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [
        root
        + np.where(
            tree.children_left < 0, np.arange(tree.node_count), [tree.children_left, tree.children_right]
        )
        for root, tree in zip(roots, trees, strict=True)
    ]
    return {
        "roots": roots,
        "children": np.hstack(children),
        "feature": np.concatenate([tree.feature.clip(0) for tree in trees]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "shares": np.concatenate([tree.value[:, 0] for tree in trees]).astype(np.float32),
    }


def _forest_logits(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    nodes = np.tile(arrays["roots"], (len(features), 1))
    while True:
        right = np.take_along_axis(features, arrays["feature"][nodes], axis=1) > arrays["threshold"][nodes]
        nodes, before = arrays["children"][right.astype(int), nodes], nodes
        if np.array_equal(nodes, before):
            return np.log(arrays["shares"][nodes].mean(axis=1) + 1 / _TREES)


_KINDS: dict[str, tuple[Callable[..., Arrays], Callable[..., np.ndarray]]] = {
    "kernel": (_fit_kernel, _kernel_logits),
    "logistic": (_fit_logistic, _layered_logits),
    "mlp": (_fit_mlp, _layered_logits),
    "random-forest": (_fit_forest, _forest_logits),
}
HEADS = tuple(_KINDS)
