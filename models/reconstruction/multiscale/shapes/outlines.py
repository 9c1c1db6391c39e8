"""Telling the outlines of a trial from those of its reference."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.descriptors.outlines import discriminant_auc, trace, turns_along

_WALK = 16  # strides in a walk that is told apart: more see more of a shape, and fit fewer outlines
_STRIDE = 3  # in pixels: a shorter one sees only the staircase
_MOST_WALKS = 4000  # more would only overlap
_FOLDS = 4
_SHRINKAGE = 0.03  # overlapping walks are few independent ones, so their scatter is shrunk to its diagonal


class Survey(NamedTuple):
    """The outlines in some two-phase sections."""

    features: np.ndarray  # how each walk turns
    folds: np.ndarray  # which of the interleaved blocks of its image each walk lies in
    length: float


def survey(images: Sequence[np.ndarray]) -> Survey:
    traced = [trace(image, 1, 2) for image in images]
    length = sum(outlines.lengths.sum() for outlines in traced)
    every = max(2, length / _MOST_WALKS)

    walks, folds = [outlines.walks(_STRIDE, _WALK + 1, every) for outlines in traced], []
    for image, middle in zip(images, (each[:, _WALK // 2] for each in walks), strict=True):
        folds.append((middle.real * 4 // image.shape[1] + 2 * (middle.imag * 4 // image.shape[0])) % _FOLDS)
    features = _features(turns_along(np.concatenate(walks)))
    return Survey(features, np.concatenate(folds), length)


def _features(turns: np.ndarray) -> np.ndarray:
    columns = [turns.mean(1), np.abs(np.diff(turns)).mean(1)]
    for span in (1, 2, 4, 8):
        summed = np.sort(turns.reshape(len(turns), _WALK // span, span).sum(2))
        middles = (np.median(summed, 1), *np.quantile(np.abs(summed), [0.25, 0.5], axis=1))
        columns += [summed[:, 0], summed[:, -1], *middles, summed.std(1)]
    values = np.arcsinh(4 * np.column_stack(columns))
    return np.hstack([values, values**2])


def separability(one: Survey, other: Survey) -> float:
    """The AUC of a linear discriminant between two sets of outlines, on blocks that it was not fitted to."""
    a, b, scores = one.features, other.features, []
    for fold in range(_FOLDS):
        a_held, b_held = one.folds == fold, other.folds == fold
        if min(np.count_nonzero(part) for part in (a_held, b_held, ~a_held, ~b_held)) < 8:
            continue
        scatter = np.cov(a[~a_held].T) + np.cov(b[~b_held].T)
        gap = a[~a_held].mean(0) - b[~b_held].mean(0)
        scores.append(discriminant_auc(a[a_held], b[b_held], gap, scatter, _SHRINKAGE))
    return float(np.mean(scores)) if scores else 0.5
