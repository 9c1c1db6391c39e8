"""Notice images that a classifier has no grounds to judge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.classification.heads import principal_axes, standardisation
from models.selection.folds import Split

_AXES = 64
_FAMILIAR_SHARE = 0.97


@dataclass(frozen=True)
class Novelty:
    """How much of an image's features the main axes of the training set leave unexplained."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    limit: float = np.inf

    def distances(self, features: np.ndarray) -> np.ndarray:
        scaled = (features - self.mean) / self.scale
        return np.sqrt(np.mean((scaled - scaled @ self.axes @ self.axes.T) ** 2, axis=1))

    def is_novel(self, features: np.ndarray) -> np.ndarray:
        return self.distances(features) > self.limit


def fit_novelty(features: np.ndarray, splits: Sequence[Split], seed: int) -> Novelty:
    """The limit is set by held-out specimens, since a new image is one of those."""
    held_out = np.concatenate(
        [_fit(features[train], seed).distances(features[test]) for train, test in splits]
    )
    return replace(_fit(features, seed), limit=float(np.quantile(held_out, _FAMILIAR_SHARE)))


def _fit(features: np.ndarray, seed: int) -> Novelty:
    mean, scale = standardisation(features)
    count = min(_AXES, max(1, min(features.shape) // 4))
    return Novelty(mean, scale, principal_axes((features - mean) / scale, count, seed))
