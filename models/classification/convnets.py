"""The paper's three networks, without their ImageNet classifiers, from `keras.applications`."""

from typing import Any

import keras
import numpy as np
from keras import layers

from models.classification.weights import load_weights

_BUILDERS = {
    "vgg16": keras.applications.VGG16,
    "inception-v3": keras.applications.InceptionV3,
    "xception": keras.applications.Xception,
}


def build(name: str, keras_weights: str | None = None) -> keras.Model:
    """Random weights, or whatever `keras.applications` makes of `keras_weights`."""
    network = _BUILDERS[name](include_top=False, weights=keras_weights)
    if name == "inception-v3":
        return keras.models.clone_model(network, call_function=_torch_pool)
    return network


def pretrained(name: str) -> keras.Model:
    """VGG16 or InceptionV3 with torchvision's ImageNet weights."""
    network, weights = build(name), load_weights(name)
    if name == "vgg16":
        numbers = sorted({int(key.split(".")[1]) for key in weights if key.startswith("features.")})
        for layer, number in zip(convolutions(network), numbers, strict=True):
            layer.set_weights(
                [_kernel(weights[f"features.{number}.weight"]), weights[f"features.{number}.bias"]]
            )
        return network
    norms = _in_order_of_creation(network, layers.BatchNormalization)
    for unit, convolution, norm in zip(_inception_units(), convolutions(network), norms, strict=True):
        convolution.set_weights([_kernel(weights[f"{unit}.conv.weight"])])
        # Keras's layer has no scale, and every scale in the checkpoint is 1.
        norm.set_weights([weights[f"{unit}.bn.{part}"] for part in ("bias", "running_mean", "running_var")])
    return network


def paper_feature_layer(inception: keras.Model) -> keras.Model:
    """InceptionV3 up to the 8 x 8 x 192 activations that the paper selects from."""
    return keras.Model(inception.input, _in_order_of_creation(inception, layers.Activation)[-1].output)


def convolutions(network: keras.Model) -> list[layers.Layer]:
    """From the input to the output. A user's `frozen` numbers count these."""
    kinds = (layers.Conv2D, layers.SeparableConv2D)
    if network.name == "inception_v3":
        return _in_order_of_creation(network, kinds)
    return [layer for layer in network.layers if isinstance(layer, kinds)]


def _in_order_of_creation(network: keras.Model, kinds: Any) -> list[layers.Layer]:
    """Keras numbers unnamed layers as they are made, while `network.layers` goes by depth."""
    found = [layer for layer in network.layers if isinstance(layer, kinds)]
    return sorted(found, key=lambda layer: (len(layer.name), layer.name))


def _kernel(torch_kernel: np.ndarray) -> np.ndarray:
    return torch_kernel.transpose(2, 3, 1, 0)


def _torch_pool(layer: layers.Layer, *args: Any, **kwargs: Any) -> Any:
    """Torch counts the zero border in an average pool, and Keras does not."""
    if isinstance(layer, layers.AveragePooling2D):
        return layers.AveragePooling2D(3, strides=1)(layers.ZeroPadding2D(1)(*args))
    return layer(*args, **kwargs)


def _inception_units() -> list[str]:
    """The checkpoint's names for the 94 convolutions, in the order in which Keras makes them."""
    blocks = {
        ("5b", "5c", "5d"): "1x1 5x5_1 5x5_2 3x3dbl_1 3x3dbl_2 3x3dbl_3 _pool",
        ("6a",): "3x3 3x3dbl_1 3x3dbl_2 3x3dbl_3",
        ("6b", "6c", "6d", "6e"): "1x1 7x7_1 7x7_2 7x7_3 7x7dbl_1 7x7dbl_2 7x7dbl_3 7x7dbl_4 7x7dbl_5 _pool",
        ("7a",): "3x3_1 3x3_2 7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4",
        ("7b", "7c"): "1x1 3x3_1 3x3_2a 3x3_2b 3x3dbl_1 3x3dbl_2 3x3dbl_3a 3x3dbl_3b _pool",
    }
    stem = [f"Conv2d_{name}" for name in ("1a_3x3", "2a_3x3", "2b_3x3", "3b_1x1", "4a_3x3")]
    return stem + [
        f"Mixed_{block}.branch{branch}"
        for names, branches in blocks.items()
        for block in names
        for branch in branches.split()
    ]
