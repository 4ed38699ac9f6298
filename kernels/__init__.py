"""numba loops: arrays in, arrays out. Importing this costs about 110 MB, so do it late."""

from edgefer.kernels.cosine import CosineIndex, quantize_directions
from edgefer.kernels.distances import all_pairs, pair_distances
from edgefer.kernels.histograms import flow_histograms, gradient_histograms
from edgefer.kernels.moments import SlidingMoments, distance_moments
from edgefer.kernels.shapes import affine_onto, end_means

__all__ = [
    "CosineIndex",
    "SlidingMoments",
    "affine_onto",
    "all_pairs",
    "distance_moments",
    "end_means",
    "flow_histograms",
    "gradient_histograms",
    "pair_distances",
    "quantize_directions",
]
