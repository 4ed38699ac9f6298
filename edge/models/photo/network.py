"""A network that names the expression of one aligned face, as `default` does."""

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.photo.base import PhotoModel


class NetworkModel(PhotoModel):
    """The network gives a logit for each label. That of `default` adds its trunk's features."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._network = engine.load(artifact, "expression")
        self._cropper = FaceCropper(artifact.preprocessing)
        self._offsets = artifact.arrays["logit_offsets"]

    def encode(self, face: SeenFace) -> Image:
        return self._cropper(face)

    def score(self, encoded: Image) -> Array:
        return softmax(self.read(encoded)[0])

    def read(self, pixels: Image) -> tuple[Array, Array]:
        """The network's logits, and its features."""
        output = self._network(pixels[None])
        count = len(self._offsets)
        return output[:count] + self._offsets, output[count:]
