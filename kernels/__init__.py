"""Loops compiled by numba. They take about 110 MB of memory, so import them only when needed."""

from edgefer.kernels.cooccurrence import cooccurrence_offsets, cooccurrence_statistics
from edgefer.kernels.cosine import CosineIndex, VectorTable, quantize_directions
from edgefer.kernels.distances import all_pairs, pair_distances
from edgefer.kernels.histograms import flow_histograms, gradient_histograms, hog
from edgefer.kernels.moments import SlidingMoments, distance_moments
from edgefer.kernels.patterns import (
    code_histograms,
    lbp_filters,
    lpq_filters,
    pattern_codes,
    uniform_bins,
)
from edgefer.kernels.shapes import affine_onto, end_means

__all__ = [
    "CosineIndex",
    "SlidingMoments",
    "VectorTable",
    "affine_onto",
    "all_pairs",
    "code_histograms",
    "cooccurrence_offsets",
    "cooccurrence_statistics",
    "distance_moments",
    "end_means",
    "flow_histograms",
    "gradient_histograms",
    "hog",
    "lbp_filters",
    "lpq_filters",
    "pair_distances",
    "pattern_codes",
    "quantize_directions",
    "uniform_bins",
]
