"""The frozen network that some recipes use to turn a picture of a face into features."""

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.engines.engine import Engine, channels_first


def backbone_reads_colour(artifact: Artifact) -> bool:
    return bool(artifact.preprocessing.get("backbone_colour", False))


class Backbone:
    """It takes a square picture of `size` pixels: BGR if `reads_colour`, otherwise grey."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        self.size: int = artifact.preprocessing["backbone_size"]
        self.reads_colour = backbone_reads_colour(artifact)
        self._network = engine.load(artifact, "backbone")

    def __call__(self, picture: Image) -> Array:
        return self._network(channels_first(picture))
