"""What an artifact costs: its time on this machine, its size and its parameters."""

import itertools
import math
import statistics
from typing import Any

import onnx

from edgefer.edge.artifact import Artifact
from edgefer.edge.engines import litert
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.pipeline.classify import classify
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.opening import DEMO_CLIP, frames
from edgefer.export.settings import DataSettings

REPEATS = 5
ENOUGH_MS = 2000


def costs(artifact: Artifact, settings: DataSettings) -> dict[str, Any]:
    """`latency_ms` is the time for one frame on one core: `total_ms` divided by the frames."""
    landmarker = settings.landmarker or EMBEDDED
    recognizer = Recognizer(
        artifact, 1, for_timing=True, detector=settings.detector, landmarker=landmarker
    )
    with frames(DEMO_CLIP) as source:
        clip = list(itertools.islice(source, recognizer.model.clip_frames))
    times_ms: list[float] = []
    while len(times_ms) < REPEATS and sum(times_ms) < ENOUGH_MS:
        times_ms.append(classify(clip, recognizer).latency_ms)
    total_ms = statistics.median(times_ms)
    return {
        "latency_ms": round(total_ms / len(clip), 4),
        "total_ms": round(total_ms, 3),
        "sequence_frames": len(clip),
        "bytes": len(artifact.to_bytes()),
        "parameters": parameter_count(artifact),
    }


def parameter_count(artifact: Artifact) -> int:
    """The stored numbers, with each network counted in one form: float, where it has that."""
    forms: dict[str, tuple[str, bytes]] = {}
    for member in sorted(artifact.networks, key=lambda name: (".onnx" not in name, "int8" in name)):
        forms.setdefault(member.partition(".")[0], (member, artifact.networks[member]))
    return sum(array.size for array in artifact.arrays.values()) + sum(
        _onnx_parameters(content) if member.endswith(".onnx") else litert.parameter_count(content)
        for member, content in forms.values()
    )


def _onnx_parameters(content: bytes) -> int:
    tensors = onnx.load_from_string(content).graph.initializer
    quantization_parts = ("scale", "zero_point")
    return sum(
        math.prod(tensor.dims) for tensor in tensors if not tensor.name.endswith(quantization_parts)
    )
