"""Nearest neighbours by cosine, among vectors stored as one byte a value."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import plain, summing_kernel


def quantize_directions(vectors: ArrayLike) -> NDArray[np.int8]:
    """Each row scaled to fill int8. A cosine ignores length, so the scale need not be kept."""
    rows = np.asarray(vectors, np.float64)
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return np.asarray(np.rint(127 * rows / np.where(largest > 0, largest, 1)), np.int8)


class CosineIndex:
    """Stored int8 vectors of shape (count, length), each with a label number from 0."""

    def __init__(self, vectors: ArrayLike, labels: ArrayLike) -> None:
        self._vectors, self._labels = plain(vectors, np.int8), plain(labels, np.uint16)
        if self._vectors.ndim != 2 or self._labels.shape != self._vectors.shape[:1]:
            raise ValueError("an index needs vectors of shape (count, length), and a label each")
        self._label_count = int(self._labels.max()) + 1
        squares = np.einsum("vf,vf->v", self._vectors, self._vectors, dtype=np.float32)
        self._inverse_lengths = plain(1 / np.sqrt(np.maximum(squares, 1)), np.float32)

    def best_by_label(self, query: ArrayLike) -> NDArray[np.float32]:
        """For each label, the highest cosine between `query` and a vector with that label."""
        vector = plain(query, np.float32)
        if vector.shape != self._vectors.shape[1:]:
            raise ValueError(f"the query must have shape {self._vectors.shape[1:]}")
        best = np.full(self._label_count, -1, np.float32)
        _best_by_label(self._vectors, self._inverse_lengths, self._labels, vector, best)
        return best


@summing_kernel
def _best_by_label(
    vectors: NDArray[np.int8],
    inverse_lengths: NDArray[np.float32],
    labels: NDArray[np.uint16],
    query: NDArray[np.float32],
    best: NDArray[np.float32],
) -> None:
    length = np.sqrt((query * query).sum()) + np.float32(1e-20)
    for row in range(len(vectors)):
        product = np.float32(0)
        for column in range(len(query)):
            product += np.float32(vectors[row, column]) * query[column]
        best[labels[row]] = max(best[labels[row]], product * inverse_lengths[row] / length)
