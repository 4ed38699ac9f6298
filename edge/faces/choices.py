"""Building the detector and landmarker that a user names."""

from edgefer.edge.artifact import load_artifact
from edgefer.edge.engine import Engine
from edgefer.edge.errors import UsageError
from edgefer.edge.faces.detector import EmbeddedDetector
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.faces.landmarker import EmbeddedLandmarker
from edgefer.edge.limits import MOST_FACES


def build_finder(engine: Engine, max_faces: int) -> FaceFinder:
    if not 1 <= max_faces <= MOST_FACES:
        raise UsageError(f"max_faces must be from 1 to {MOST_FACES}, not {max_faces}")
    return FaceFinder(
        EmbeddedDetector(load_artifact("detector"), engine),
        EmbeddedLandmarker(load_artifact("landmarker"), engine),
        max_faces,
    )
