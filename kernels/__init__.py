"""numba loops: arrays in, arrays out. Importing this costs about 110 MB, so do it late."""

from edgefer.kernels.cosine import CosineIndex, quantize_directions
from edgefer.kernels.distances import all_pairs, pair_distances
from edgefer.kernels.moments import SlidingMoments, distance_moments

__all__ = [
    "CosineIndex",
    "SlidingMoments",
    "all_pairs",
    "distance_moments",
    "pair_distances",
    "quantize_directions",
]
