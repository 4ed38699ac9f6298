"""Building the detector and landmarker that a user names."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.errors import ModelError, UsageError
from edgefer.edge.core.limits import MAX_FACES
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.detectors.dlib import DlibDetector
from edgefer.edge.faces.detectors.embedded import EmbeddedDetector
from edgefer.edge.faces.detectors.haar import ViolaJonesDetector
from edgefer.edge.faces.detectors.yunet import YuNetDetector
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.faces.interfaces import Detector, Landmarker
from edgefer.edge.faces.landmarkers.dlib import DlibLandmarker
from edgefer.edge.faces.landmarkers.embedded import EmbeddedLandmarker
from edgefer.edge.faces.landmarkers.facemesh import FaceMeshLandmarker
from edgefer.edge.faces.landmarkers.first import FirstLandmarker

EMBEDDED = "embedded"
_FIRST_EMBEDDED = "embedded-0.1"
LANDMARKERS = (EMBEDDED, "dlib", "facemesh")


def build_finder(
    engine: Engine, max_faces: int, detector: str = EMBEDDED, landmarker: str = EMBEDDED
) -> FaceFinder:
    """Build a face finder. `detector` and `landmarker` are each NAME or NAME:FILE."""
    if not 1 <= max_faces <= MAX_FACES:
        raise UsageError(f"max_faces must be from 1 to {MAX_FACES}, not {max_faces}")
    searcher = _detector(detector, engine)
    in_float = replace(engine, precision="float")
    if landmarker != EMBEDDED:
        return FaceFinder(searcher, _landmarker(landmarker, in_float), max_faces)

    @cache
    def for_photos() -> Landmarker:
        return EmbeddedLandmarker(load_artifact("landmarker"), in_float, mirrors=True)

    return FaceFinder(searcher, _landmarker(landmarker, engine), max_faces, for_photos)


def landmarker_for(artifact: Artifact, choice: str) -> str:
    """The user's choice, where `embedded` means the landmarker that this model learned from."""
    has_learned_the_first = artifact.format_version == 1 and artifact.recognizer != "imported"
    return _FIRST_EMBEDDED if choice == EMBEDDED and has_learned_the_first else choice


def check_landmarker(artifact: Artifact, kind: str) -> None:
    """Refuse a landmarker that the model was not made for.

    Two landmarkers differ by more than a faint expression moves the landmarks.
    """
    if not artifact.accepts(kind):
        raise ModelError(
            f"{artifact.name} was trained on {artifact.landmarker} landmarks, and its recipe does "
            f"not tolerate {kind} ones",
            hint="name that --landmarker, or train it again with this one",
        )


def split_choice(choice: str) -> tuple[str, Path | None]:
    name, _, file = choice.partition(":")
    path = Path(file).expanduser() if file else None
    if path and not path.is_file():
        raise ModelError(f"there is no file {path} for {name}")
    return name.lower(), path


def _detector(choice: str, engine: Engine) -> Detector:
    match split_choice(choice):
        case "embedded", None:
            return EmbeddedDetector(load_artifact("detector"), engine)
        case "dlib", None:
            return DlibDetector()
        case "haar", file:
            return ViolaJonesDetector(file)
        case "yunet", Path() as file:
            return YuNetDetector(file)
    raise UsageError(
        f"the detector must be embedded, dlib, haar[:FILE] or yunet:FILE, not {choice}"
    )


def _landmarker(choice: str, engine: Engine) -> Landmarker:
    embedded = EmbeddedLandmarker(load_artifact("landmarker"), engine)
    if choice == _FIRST_EMBEDDED:
        return FirstLandmarker(load_artifact("landmarker-0.1"), engine, embedded)
    match split_choice(choice):
        case "embedded", None:
            return embedded
        case "dlib", Path() as file:
            return DlibLandmarker(file, embedded)
        case "facemesh", Path() as file:
            return FaceMeshLandmarker(file, embedded, engine.threads)
    raise UsageError(f"the landmarker must be embedded, dlib:FILE or facemesh:FILE, not {choice}")
