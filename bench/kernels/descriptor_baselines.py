"""The texture descriptors without numba, written for speed with OpenCV and NumPy.

Run as a script, it times OpenCV's HOG. That needs OpenCV 4, so it imports nothing of edgefer's.
"""

import json
import sys
import timeit

import cv2
import numpy as np

_INNER = np.s_[1:-1, 1:-1]


def pattern_codes(image, filters):
    """A filter that only subtracts the centre from one neighbour is a comparison of bytes."""
    height, width = image.shape
    floats = image.astype(np.float32)
    codes = np.zeros((height - 2, width - 2), np.uint8)
    for bit, weights in enumerate(filters):
        if np.count_nonzero(weights) == 2:
            top, left = divmod(weights.argmax(), 3)
            is_set = image[top : top + height - 2, left : left + width - 2] >= image[_INNER]
        else:
            is_set = cv2.filter2D(floats, -1, weights)[_INNER] >= -1e-3
        codes += is_set.view(np.uint8) * np.uint8(1 << bit)
    return codes


def code_histogram(codes, bins):
    counts = cv2.calcHist([codes], [0], None, [256], [0, 256]).ravel()
    return np.bincount(bins, counts) / codes.size


def cooccurrence_statistics(image, offsets, levels):
    height, width = image.shape
    matrices = []
    for down, across in offsets.tolist():
        left, right = max(-across, 0), width - max(across, 0)
        pair = [image[: height - down, left:right], image[down:, left + across : right + across]]
        matrices.append(cv2.calcHist(pair, [0, 1], None, [levels] * 2, [0, levels] * 2))
    counts = np.array(matrices, np.float64)
    counts = (counts + counts.transpose(0, 2, 1)).reshape(len(offsets), -1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    row, column = np.indices((levels, levels)).reshape(2, -1)
    squared = (row - column) ** 2
    weights = np.array([squared, abs(row - column), 1 / (1 + squared), row, row * row])
    contrast, dissimilarity, homogeneity, mean, mean_square = weights @ shares.T
    asm = np.einsum("op,op->o", shares, shares)
    correlation = 1 - contrast / (2 * (mean_square - mean * mean))
    return np.stack([contrast, dissimilarity, homogeneity, asm, np.sqrt(asm), correlation], axis=1)


def opencv_hog_ms(image):
    """The same cells, blocks and bins as `kernels.hog`. OpenCV also interpolates between them."""
    cv2.setNumThreads(1)
    descriptor = cv2.HOGDescriptor(image.shape[::-1], (16, 16), (8, 8), (8, 8), 9)
    times_s = timeit.repeat(lambda: descriptor.compute(image), number=1, repeat=300)
    return 1000 * float(np.median(times_s))


if __name__ == "__main__":
    print(opencv_hog_ms(np.array(json.load(sys.stdin), np.uint8)))
