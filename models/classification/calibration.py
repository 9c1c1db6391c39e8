"""Turn a head's logits into probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


@dataclass(frozen=True)
class Calibration:
    """Platt scaling for any number of classes: one slope, and an offset per class."""

    slope: float
    offsets: np.ndarray

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(self.slope * logits.astype(float) + self.offsets, axis=1)


def calibrate(logits: np.ndarray, labels: np.ndarray) -> Calibration:
    """Fit on logits of rows that the head has not seen.

    Platt's softened targets keep a few images with no mistake among them from claiming certainty.
    """
    classes = logits.shape[1]
    doubt = 1 / (np.bincount(labels, minlength=classes)[labels, None] + 2)
    targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
    logits = logits.astype(float)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, offsets = parameters[0], parameters[1:]
        log_probabilities = log_softmax(slope * logits + offsets, axis=1)
        residuals = np.exp(log_probabilities) - targets
        gradient = np.append((residuals * logits).sum(), residuals.sum(axis=0) + offsets)
        return offsets @ offsets / 2 - (targets * log_probabilities).sum(), gradient

    # A negative slope would turn a head that is no better than chance upside down.
    bounds = [(1e-3, 1e3)] + [(None, None)] * classes
    fitted = minimize(loss, np.append(1.0, np.zeros(classes)), jac=True, bounds=bounds).x
    return Calibration(float(fitted[0]), fitted[1:])
