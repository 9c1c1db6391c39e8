"""Where in a frame the evidence for a class lies."""

import numpy as np

from models.classification.classifier import Classifier

_STEP = 0.3


def evidence_map(classifier: Classifier, grid: np.ndarray, label: str) -> np.ndarray:
    """The probability of `label` for each cell of `grid`: the frame's own, moved by the cell's surroundings.

    The head has only seen whole frames, so it is asked about small steps towards and away from each window's
    features, and the slope is carried on to the window. That needs no new pass of the backbone.
    """
    rows, columns = grid.shape[:2]
    reach = max(1, round((rows * columns) ** 0.5 / 8))
    windows = [
        (slice(max(0, row - reach), row + reach + 1), slice(max(0, column - reach), column + reach + 1))
        for row, column in np.ndindex(rows, columns)
    ]
    whole = classifier.backbone.pool(grid)[None]
    local = np.array([classifier.backbone.pool(grid, window) for window in windows])
    steps = _STEP * (local - local.mean(axis=0))
    slopes = (classifier.logits(whole + steps) - classifier.logits(whole - steps)) / (2 * _STEP)
    probabilities = classifier.calibration.probabilities(classifier.logits(whole) + slopes)
    return probabilities[:, classifier.classes.index(label)].reshape(rows, columns)
