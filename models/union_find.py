"""Finding the set that a node has been merged into, inside kernels."""

import numpy as np

from models.kernels import inlined


@inlined
def root_of(parents: np.ndarray, node: int) -> int:
    """It also points `node`, and all nodes on the way, straight at the root."""
    root = node
    while parents[root] != root:
        root = parents[root]
    while parents[node] != root:
        parents[node], node = root, parents[node]
    return root
