"""A frame as the `bilstm` recipe's three streams; for both training and inference."""

import math

import cv2
import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import (
    LANDMARK_COUNT,
    CropBox,
    aligned_box,
    as_complex,
    upright_shape,
)
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.backbone import Backbone, backbone_reads_colour

STREAMS = ("raw", "distances", "mesh")
"""In the order of the paper's ablation."""

# The paper does not list its 26 distances. These cover each part that an expression moves.
DISTANCES = np.array([
    (17, 36), (19, 37), (21, 39), (26, 45), (24, 44), (22, 42), (21, 22),  # brows
    (37, 41), (38, 40), (43, 47), (44, 46),  # eyelids
    (31, 35), (31, 39), (35, 42),  # nose
    (48, 54), (62, 66), (51, 57), (51, 62), (57, 66), (33, 51),  # lips
    (48, 36), (54, 45), (48, 8), (54, 8),  # corners of the mouth
    (57, 8), (33, 8),  # jaw
])  # fmt: skip
SHAPE_LENGTH = 2 * LANDMARK_COUNT
_FRACTION_BITS = 4
_WHITE = (255, 255, 255)


class StreamEncoder:
    """The backbone on the face and on the face with its mesh drawn, and the distances.

    Once NCA is folded into the backbone, its output has a part for each of the two pictures.
    """

    keeps_pictures = False

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        self.artifact = artifact
        self._settings = artifact.preprocessing
        self.reads_colour = backbone_reads_colour(artifact)
        self._pictures = [name for name in self._settings["streams"] if name != "distances"]
        self._backbone = Backbone(artifact, engine) if self._pictures else None

    def describe(self, face: SeenFace) -> Array:
        """One vector: the upright shape, then each of the artifact's streams."""
        memory = face.memory
        shape = upright_shape(face.landmarks)
        # Appearance changes slowly and the backbone is costly, so it may skip frames.
        if face.time_s - memory.get("appearance_s", -math.inf) >= self._settings["look_every_s"]:
            memory.update(appearance_s=face.time_s, appearance=self._appearance(face))
        ends = as_complex(shape)[DISTANCES]
        streams = {"distances": np.abs(ends[:, 0] - ends[:, 1]), **memory["appearance"]}
        return np.concatenate([shape.ravel(), *map(streams.get, self._settings["streams"])])

    def summarize(self, features: Array, times_s: Array) -> Array:
        """The frames nearest to evenly spaced moments, which bridges a gap without a face."""
        moments = np.linspace(times_s[0], times_s[-1], self._settings["steps"])
        nearest = np.rint(np.interp(moments, times_s, np.arange(len(times_s)))).astype(int)
        return np.asarray(features[nearest], np.float16)  # This halves a dataset's memory.

    def _appearance(self, face: SeenFace) -> dict[str, Array]:
        if self._backbone is None:
            return {}
        box = aligned_box(face.landmarks)
        box = CropBox(box.centre, box.axis * self._settings["margin"])
        pixels = crop(face.image, box, self._backbone.size, colour=self.reads_colour)
        appearance = {}
        for place, name in enumerate(self._pictures):
            picture = pixels if name == "raw" else self._with_mesh(pixels, box, face)
            vector = self._backbone(picture)
            if self._settings["is_folded"]:
                vector = vector.reshape(len(self._pictures), -1)[place]
            appearance[name] = vector
        return appearance

    def _with_mesh(self, pixels: Image, box: CropBox, face: SeenFace) -> Image:
        points = face.mesh if self._settings["dense_mesh"] else face.landmarks
        assert points is not None  # An artifact with the dense mesh accepts only FaceMesh.
        places = ((box.to_square(points) + 0.5) * len(pixels) - 0.5) * 2**_FRACTION_BITS
        lines = np.rint(places).astype(np.int32)[self.artifact.arrays["edges"]]
        drawn = cv2.polylines(pixels.copy(), lines, False, _WHITE, 1, cv2.LINE_AA, _FRACTION_BITS)
        opacity = self._settings["ink"]
        return cv2.addWeighted(drawn, opacity, pixels, 1 - opacity, 0)


def shapes_in(features: Array) -> Points:
    return features[..., :SHAPE_LENGTH].reshape(*features.shape[:-1], -1, 2).astype(np.float32)
