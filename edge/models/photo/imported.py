"""A classifier from elsewhere, wrapped by `edgefer import`."""

import cv2
import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.photo.base import PhotoModel


class ImportedModel(PhotoModel):
    """Its settings are described in docs/artifact.md."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._settings = settings = artifact.preprocessing
        self.reads_colour = settings["channels"] != "grey"
        self._cropper = FaceCropper(settings, colour=self.reads_colour)
        self._network = engine.load(artifact, "expression")
        self._type = np.dtype(settings["type"])
        self._gain = artifact.arrays["gain"]
        self._offset = artifact.arrays["offset"]

    def encode(self, face: SeenFace) -> Image:
        size = self._settings["width"], self._settings["height"]
        pixels = np.atleast_3d(cv2.resize(self._cropper(face), size, interpolation=cv2.INTER_AREA))
        pixels = np.broadcast_to(pixels, (*pixels.shape[:2], self._settings["channel_count"]))
        return pixels[..., ::-1] if self._settings["channels"] == "rgb" else pixels

    def score(self, encoded: Image) -> Array:
        output = self.output(encoded)
        if not self._settings["gives_probabilities"]:
            return softmax(output)
        shares = output.clip(0) + 1e-9
        return np.asarray(shares / shares.sum())

    def output(self, pixels: Image) -> Array:
        """The network's own output, as real numbers."""
        values = (pixels * self._gain + self._offset).transpose(self._settings["axes"])
        if self._type.kind in "iu":
            limits = np.iinfo(self._type)
            values = np.rint(values).clip(limits.min, limits.max)
        if self._settings["drops_channel"]:
            values = values[0]
        scale, zero = self._settings["output_quantization"]
        output = self._network(np.ascontiguousarray(values, self._type))
        return np.asarray((np.ravel(output).astype(float) - zero) * scale)
