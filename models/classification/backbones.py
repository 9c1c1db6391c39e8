"""Networks that turn a frame into a grid of feature vectors. TensorFlow is imported on first use."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from models.classification.frames import View, normalised, resized, seen_as
from models.classification.weights import load_weights

PAPER_SIDE = 300

_THREAD_POOLS = ThreadpoolController()


def one_blas_thread() -> Any:
    """For small products beside a network: once woken, BLAS threads spin on the cores that it needs."""
    return _THREAD_POOLS.limit(limits=1, user_api="blas")


class Backbone(Protocol):
    def grid(self, pixels: np.ndarray, view: View) -> np.ndarray:
        """One pass of the network: (rows, columns, channels)."""

    def pool(self, grid: np.ndarray, window: tuple[slice, slice] | None = None) -> np.ndarray:
        """The features of the whole frame or, on the same scale, of one window of it."""


class Transformer:
    """DINOv2 on about 400 patches in the frame's own aspect ratio.

    The features are the means of the patch tokens after three blocks.
    """

    PATCHES = 400
    BLOCKS = (7, 9, 11)

    def __init__(self, name: str) -> None:
        import tensorflow as tf

        from models.classification.dinov2 import PATCH, DinoV2

        self._name, self._patch = name, PATCH
        self._network = network = DinoV2(load_weights(name))

        def tokens(patches: Any, positions: Any) -> Any:
            outputs = network((patches, positions))
            return tf.concat([outputs[block][1:] for block in self.BLOCKS], axis=1)

        signature = [tf.TensorSpec((None, 3 * PATCH**2)), tf.TensorSpec((None, network.width))]
        self._run = tf.function(tokens, input_signature=signature, autograph=False)

    def grid(self, pixels: np.ndarray, view: View) -> np.ndarray:
        pixels = seen_as(pixels, view)
        rows = round((self.PATCHES * np.clip(pixels.shape[0] / pixels.shape[1], 1 / 16, 16)) ** 0.5)
        columns = self.PATCHES // rows
        frame = normalised(resized(pixels, (rows * self._patch, columns * self._patch)), self._name)
        with one_blas_thread():
            inputs = self._network.inputs(frame)
        return self._run(*inputs).numpy().reshape(rows, columns, -1)

    def pool(self, grid: np.ndarray, window: tuple[slice, slice] | None = None) -> np.ndarray:
        return (grid if window is None else grid[window]).mean(axis=(0, 1))


class ConvNet:
    """A Keras network on a square frame. Its grid is averaged or, with `flat`, kept cell by cell."""

    def __init__(self, name: str, network: Any, side: int = PAPER_SIDE, *, flat: bool = False) -> None:
        import tensorflow as tf

        self._name, self._side, self._flat = name, side, flat
        self._run = tf.function(lambda frames: network(frames, training=False), autograph=False)

    def grid(self, pixels: np.ndarray, view: View) -> np.ndarray:
        return self._run(square_input(pixels, view, self._name, self._side)[None]).numpy()[0]

    def pool(self, grid: np.ndarray, window: tuple[slice, slice] | None = None) -> np.ndarray:
        if self._flat and window is None:
            return grid.ravel()
        mean = (grid if window is None else grid[window]).mean(axis=(0, 1))
        return np.broadcast_to(mean, grid.shape).ravel() if self._flat else mean


def square_input(pixels: np.ndarray, view: View, network: str, side: int) -> np.ndarray:
    """The paper's order: resize, then turn."""
    square = (side, side)
    return normalised(resized(seen_as(resized(pixels, square), view), square), network)


@lru_cache(maxsize=2)
def pretrained_backbone(name: str) -> Backbone:
    if name.startswith("dinov2"):
        return Transformer(name)
    from models.classification import convnets

    network = convnets.pretrained(name)
    if name == "inception-v3":
        return ConvNet(name, convnets.paper_feature_layer(network), flat=True)
    return ConvNet(name, network)


def tuned_backbone(name: str, weights: Sequence[np.ndarray], side: int) -> Backbone:
    from models.classification import convnets

    network = convnets.build(name)
    network.set_weights(weights)
    return ConvNet(name, network, side)
