"""DINOv2 (Oquab et al. 2023, arXiv:2304.07193) as a Keras model that takes frames of any shape."""

from collections.abc import Mapping

import keras
import numpy as np
from keras import layers, ops

PATCH = 14
_HEAD_WIDTH = 64


def _cubic_resize_matrix(source: int, target: int) -> np.ndarray:
    """PyTorch's bicubic resize along one axis, which the checkpoint was trained with.

    TensorFlow's kernel has another sharpness, which moves single token values by up to 0.56.
    """
    sharpness = -0.75
    centres = (np.arange(target) + 0.5) * source / target - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(centres[:, None] - taps)
    near = ((sharpness + 2) * gap - (sharpness + 3)) * gap**2 + 1
    far = sharpness * (((gap - 5) * gap + 8) * gap - 4)
    matrix = np.zeros((target, source), np.float32)
    np.add.at(matrix, (np.arange(target)[:, None], taps.clip(0, source - 1)), np.where(gap <= 1, near, far))
    return matrix


def _dense(kernel: np.ndarray, bias: np.ndarray, activation: str | None = None) -> layers.Dense:
    layer = layers.Dense(len(bias), activation=activation, kernel_initializer="zeros")
    layer.build((None, kernel.shape[1]))
    layer.set_weights([kernel.T, bias])
    return layer


def _norm(weights: Mapping[str, np.ndarray], name: str) -> layers.LayerNormalization:
    layer = layers.LayerNormalization(epsilon=1e-6)
    layer.build((None, len(weights[f"{name}.bias"])))
    layer.set_weights([weights[f"{name}.weight"], weights[f"{name}.bias"]])
    return layer


class _Block(layers.Layer):
    """One transformer block on (tokens, width). Constant scales are folded into the dense layers."""

    def __init__(self, weights: Mapping[str, np.ndarray], name: str) -> None:
        super().__init__()

        def scaled(part: str, scale: np.ndarray | float, activation: str | None = None) -> layers.Dense:
            kernel, bias = weights[f"{name}.{part}.weight"], weights[f"{name}.{part}.bias"]
            return _dense(kernel * np.reshape(scale, (-1, 1)), bias * scale, activation)

        self.attention_norm = _norm(weights, f"{name}.norm1")
        self.query = scaled("attention.attention.query", _HEAD_WIDTH**-0.5)
        self.key = scaled("attention.attention.key", 1.0)
        self.value = scaled("attention.attention.value", 1.0)
        self.attention_out = scaled("attention.output.dense", weights[f"{name}.layer_scale1.lambda1"])
        self.mlp_norm = _norm(weights, f"{name}.norm2")
        self.mlp_in = scaled("mlp.fc1", 1.0, "gelu")
        self.mlp_out = scaled("mlp.fc2", weights[f"{name}.layer_scale2.lambda1"])
        self.built = True

    def call(self, x: keras.KerasTensor) -> keras.KerasTensor:
        width = x.shape[-1]
        normed = self.attention_norm(x)
        query, key, value = (
            ops.transpose(ops.reshape(part(normed), (-1, width // _HEAD_WIDTH, _HEAD_WIDTH)), (1, 0, 2))
            for part in (self.query, self.key, self.value)
        )
        attention = ops.softmax(ops.matmul(query, ops.transpose(key, (0, 2, 1))))
        mixed = ops.transpose(ops.matmul(attention, value), (1, 0, 2))
        x = x + self.attention_out(ops.reshape(mixed, (-1, width)))
        return x + self.mlp_out(self.mlp_in(self.mlp_norm(x)))


class DinoV2(keras.Model):
    """Maps the `inputs` of one frame to its tokens after each block, class token first."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        kernel = weights["embeddings.patch_embeddings.projection.weight"]
        self.width = len(kernel)
        self.embed = _dense(
            kernel.transpose(0, 2, 3, 1).reshape(self.width, -1),
            weights["embeddings.patch_embeddings.projection.bias"],
        )
        positions = weights["embeddings.position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        self.class_token = weights["embeddings.cls_token"][0] + positions[0]
        self.positions = positions[1:].reshape(side, side, self.width)
        depth = sum(name.endswith(".norm1.bias") for name in weights)
        self.blocks = [_Block(weights, f"encoder.layer.{index}") for index in range(depth)]
        self.norm = _norm(weights, "layernorm")
        self.built = True

    def inputs(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Flat patches and their position codes, for a normalised (height, width, 3) frame of whole patches.

        Working on a flat sequence lets one traced graph serve every aspect ratio.
        """
        rows, columns = frame.shape[0] // PATCH, frame.shape[1] // PATCH
        side = len(self.positions)
        by_row = _cubic_resize_matrix(side, rows) @ self.positions.reshape(side, -1)
        positions = _cubic_resize_matrix(side, columns) @ by_row.reshape(rows, side, self.width)
        patches = frame.reshape(rows, PATCH, columns, PATCH * 3).swapaxes(1, 2)
        return patches.reshape(rows * columns, -1), positions.reshape(-1, self.width)

    def call(self, inputs: tuple[keras.KerasTensor, keras.KerasTensor]) -> list[keras.KerasTensor]:
        patches, positions = inputs
        x = ops.concatenate([self.class_token, self.embed(patches) + positions])
        outputs = []
        for block in self.blocks:
            x = block(x)
            outputs.append(self.norm(x))
        return outputs
