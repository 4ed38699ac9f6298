"""Dot products and nearest neighbours by cosine similarity, over vectors stored as int8."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import kernel_array, summing_kernel


def quantize_directions(vectors: ArrayLike) -> NDArray[np.int8]:
    """Each row scaled to fill int8. A cosine ignores length, so the scale need not be kept."""
    rows = np.asarray(vectors, np.float64)
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return np.asarray(np.rint(127 * rows / np.where(largest > 0, largest, 1)), np.int8)


class VectorTable:
    """Stored int8 vectors of shape (count, length)."""

    def __init__(self, vectors: ArrayLike) -> None:
        self.vectors = kernel_array(vectors, np.int8)
        if self.vectors.ndim != 2:
            raise ValueError("vectors must have shape (count, length)")
        self.squares = np.einsum("vf,vf->v", self.vectors, self.vectors, dtype=np.float32)
        self.inverse_lengths = kernel_array(1 / np.sqrt(np.maximum(self.squares, 1)), np.float32)

    def products(self, query: ArrayLike) -> NDArray[np.float32]:
        """The dot product of `query` with each vector."""
        vector = kernel_array(query, np.float32)
        if vector.shape != self.vectors.shape[1:]:
            raise ValueError(f"the query must have shape {self.vectors.shape[1:]}")
        return _products(self.vectors, vector)


class CosineIndex:
    """Stored int8 vectors of shape (count, length), each with a label number from 0."""

    def __init__(self, vectors: ArrayLike, labels: ArrayLike) -> None:
        self._table = VectorTable(vectors)
        self._labels = kernel_array(labels, np.uint16)
        if self._labels.shape != self._table.squares.shape:
            raise ValueError("an index needs a label for each vector")
        self._label_count = int(self._labels.max()) + 1

    def best_by_label(self, query: ArrayLike) -> NDArray[np.float32]:
        """For each label, the highest cosine between `query` and a vector with that label."""
        vector = kernel_array(query, np.float32)
        best = np.full(self._label_count, -1, np.float32)
        products = self._table.products(vector)
        _best_by_label(products, self._table.inverse_lengths, self._labels, vector, best)
        return best


@summing_kernel
def _products(vectors: NDArray[np.int8], query: NDArray[np.float32]) -> NDArray[np.float32]:
    products = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        product = np.float32(0)
        for column in range(len(query)):
            product += np.float32(vectors[row, column]) * query[column]
        products[row] = product
    return products


@summing_kernel
def _best_by_label(
    products: NDArray[np.float32],
    inverse_lengths: NDArray[np.float32],
    labels: NDArray[np.uint16],
    query: NDArray[np.float32],
    best: NDArray[np.float32],
) -> None:
    length = np.sqrt((query * query).sum()) + np.float32(1e-20)
    for row in range(len(products)):
        best[labels[row]] = max(best[labels[row]], products[row] * inverse_lengths[row] / length)
