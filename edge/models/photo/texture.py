"""`hog-svm`, `lbp-svm`, `glcm-svm` and `lpq-src`: a classifier on a descriptor of the face."""

from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np

from edgefer import kernels
from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.photo.base import PhotoModel

ORB_POINTS = 200
LEVELS = 15
_LBP = kernels.lbp_filters()
_LPQ = kernels.lpq_filters()
_TEN_BINS = kernels.uniform_bins(rotation_invariant=True)
_59_BINS = kernels.uniform_bins(rotation_invariant=False)
_ALL_CODES = np.arange(256, dtype=np.uint8)
_LEVEL_OF_CODE = np.rint(_TEN_BINS / _TEN_BINS.max() * (LEVELS - 1)).astype(np.uint8)
_OFFSETS = kernels.cooccurrence_offsets([1, 2, 3])


def describer(settings: Mapping[str, Any]) -> Callable[[Image], Array]:
    """The function from a cropped face to its descriptor, for both training and inference.

    The survey describes the face as a whole. The default variant describes each cell of a grid,
    because where a texture lies is what tells expressions apart.
    """
    describe = {"hog": _hog, "lbp": _lbp, "glcm": _glcm, "lpq": _lpq}[settings["descriptor"]]
    grid = settings["grid"]
    if describe is _lbp and settings.get("orb", True):
        return lambda face: np.concatenate([_lbp(face, grid).ravel(), _orb(face)], dtype=np.float32)
    return lambda face: describe(face, grid).ravel()


def _hog(face: Image, grid: int) -> Array:
    return kernels.hog(face, cell=len(face) // grid)


def _lbp(face: Image, grid: int) -> Array:
    codes = kernels.pattern_codes(face, _LBP)
    shares = kernels.code_histograms(codes, _TEN_BINS if grid == 1 else _59_BINS, grid)
    return _variance_stabilized(shares, grid)


def _orb(face: Image) -> Array:
    """The mean of the ORB descriptors of the face's keypoints."""
    descriptors = cv2.ORB.create(ORB_POINTS).detectAndCompute(face, None)[1]
    return np.zeros(32) if descriptors is None else np.asarray(descriptors.mean(axis=0) / 255)


def _glcm(face: Image, grid: int) -> Array:
    if grid == 1:
        levels = cv2.LUT(kernels.pattern_codes(face, _LBP), _LEVEL_OF_CODE)
        figures = kernels.cooccurrence_statistics(levels, _OFFSETS, LEVELS)
        return np.stack([figures.mean(axis=0), figures.std(axis=0)])
    levels = cv2.normalize(face, np.empty_like(face), 0, LEVELS - 1, cv2.NORM_MINMAX)
    cells = [cell for row in np.split(levels, grid) for cell in np.split(row, grid, axis=1)]
    figures = np.array([kernels.cooccurrence_statistics(c, _OFFSETS[4:8], LEVELS) for c in cells])
    return np.asarray(np.sign(figures) * np.sqrt(np.abs(figures)))


def _lpq(face: Image, grid: int) -> Array:
    codes = kernels.pattern_codes(face, _LPQ)
    return _variance_stabilized(kernels.code_histograms(codes, _ALL_CODES, grid), grid)


def _variance_stabilized(shares: Array, grid: int) -> Array:
    """In a grid the counts are small, and their square roots have a more equal variance."""
    return shares if grid == 1 else np.sqrt(shares)


class TextureModel(PhotoModel):
    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        settings = artifact.preprocessing
        self._cropper = FaceCropper(settings)
        self._describe = describer(settings)
        self._head = load_head(settings["head"], artifact.arrays)

    def encode(self, face: SeenFace) -> Array:
        return self._describe(self._cropper(face))

    def score(self, encoded: Array) -> Array:
        return softmax(self._head(encoded))
