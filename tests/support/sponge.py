"""A stand-in for the reconstruction paper's image, and its way of drawing."""

import numpy as np

from tests.support.micrographs import blobs


def sponge(seed=1):
    """200 x 200, with a local heterogeneity near the paper's 0.097."""
    return blobs((200, 200), (0.55, 0.45), 2.72, seed)


def draw_with_keras(model, canvas, cuts):
    """Fill the canvas inside its margin with one call of the model per pixel."""
    rows, columns = model.input_shape[1:3]
    for y, x in np.ndindex(cuts.shape):
        window = canvas[None, y : y + rows, x : x + columns, None].astype(np.float32)
        canvas[y + rows - 1, x + rows - 1] = np.asarray(model(window))[0, 0] > cuts[y, x]
    return canvas
