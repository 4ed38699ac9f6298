"""From an artifact to the code that runs it."""

import pkgutil

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.errors import EdgeferError, ModelError
from edgefer.edge.core.limits import MAX_FACE_SIZE
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.edge.faces.interfaces import MESH_POINTS, SeenFace
from edgefer.edge.models.model import Model

# Imported on demand, so that numba is loaded only for the models that use it.
RECOGNIZERS = {
    "bilstm": "sequence.bilstm.model:BiLstmModel",
    "default": "photo.default:DefaultModel",
    "distances": "sequence.selected_distances:SelectedDistancesModel",
    "fusion": "sequence.fusion.model:FusionModel",
    "geometry": "sequence.selected_distances:SelectedDistancesModel",
    "imported": "photo.imported:ImportedModel",
    "network": "photo.network:NetworkModel",
    "personal": "photo.personal:PersonalModel",
    "shape": "sequence.geometry:GeometryModel",
    "siamese": "photo.siamese:SiameseModel",
    "texture": "photo.texture:TextureModel",
}
_MAX_SETTINGS = {
    **dict.fromkeys(("size", "backbone_size", "width", "height", "steps"), MAX_FACE_SIZE),
    "channel_count": 3,
    "window_s": 60,
    "pooled_length": 1 << 20,
}


def load_model(artifact: Artifact, engine: Engine, *, for_timing: bool = False) -> Model:
    """Build the model and try it once, which also compiles its kernels before the first frame."""
    if artifact.untrained and not for_timing:
        raise ModelError(
            f"{artifact.name} is untrained, and only for `edgefer bench`", hint="train it on data"
        )
    if artifact.recognizer not in RECOGNIZERS:
        raise ModelError(
            f"{artifact.name} is a {artifact.recognizer!r} artifact, which this edgefer cannot "
            "run as an expression model",
            hint="choose another, or upgrade edgefer",
        )
    kind = pkgutil.resolve_name(f"edgefer.edge.models.{RECOGNIZERS[artifact.recognizer]}")
    try:
        _check_sizes(artifact)
        model: Model = kind(artifact, engine)
        model.skips_rest = not for_timing
        _try_out(model)
    except EdgeferError:
        raise
    # Parts that do not fit together fail anywhere in NumPy, OpenCV or the engine.
    except Exception as error:
        raise ModelError(
            f"{artifact.name} is damaged: its parts do not fit together ({error})",
            hint="export it again",
        ) from error
    return model


def _check_sizes(artifact: Artifact) -> None:
    """Refuse sizes that would make one face take too much memory."""
    for key, maximum in _MAX_SETTINGS.items():
        if not 0 < artifact.preprocessing.get(key, 1) <= maximum:
            raise ValueError(f"its {key} is not from 1 to {maximum}")


def _try_out(model: Model) -> None:
    """Run the model on eight made-up frames, as a clip and live, and check its scores."""
    if len({label for label in model.labels if isinstance(label, str)}) < max(len(model.labels), 2):
        raise ValueError("it needs two or more different labels")
    image = np.arange(64 * 64).astype(np.uint8).reshape(64, 64)
    angles = np.arange(2 * 2 * MESH_POINTS, dtype=np.float32) ** 2
    meshes = (32 + 20 * np.sin(angles).reshape(2, MESH_POINTS, 2)).repeat(4, axis=0)
    memory: dict[str, object] = {}
    has_mesh = not model.artifact.accepts("embedded")
    faces = [
        SeenFace(image, m[:LANDMARK_COUNT], memory, n / 30, m if has_mesh else None)
        for n, m in enumerate(meshes)
    ]
    features = np.stack(list(map(model.describe, faces)))
    follower = model.follow()
    followed = [follower.update(row, frame / 30) for frame, row in enumerate(features)]
    for scores in (model.score_clip(features, np.arange(8) / 30), *followed):
        is_valid = scores is None or (
            len(scores) == len(model.labels) and abs(sum(scores) - 1) < 1e-4
        )
        if not is_valid:
            raise ValueError("its scores do not match its labels")
