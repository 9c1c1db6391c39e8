"""Where in a frame the evidence for a class lies."""

import numpy as np

from models.classification.classifier import Classifier


def evidence_map(classifier: Classifier, grid: np.ndarray, label: str) -> np.ndarray:
    """For each cell of `grid`, the probability of `label` if the frame were all like its surroundings.

    It pools the backbone's one pass again, window by window, and so works with every head.
    """
    rows, columns = grid.shape[:2]
    reach = max(1, round((rows * columns) ** 0.5 / 8))
    windows = [
        (slice(max(0, row - reach), row + reach + 1), slice(max(0, column - reach), column + reach + 1))
        for row, column in np.ndindex(rows, columns)
    ]
    features = np.array([classifier.backbone.pool(grid, window) for window in windows])
    return classifier.probabilities(features)[:, classifier.classes.index(label)].reshape(rows, columns)
