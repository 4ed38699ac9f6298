"""Facial-expression recognition for small computers. See docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.errors import UsageError

# onnxruntime reads this when it is imported, and otherwise uploads usage data.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenCV and FFmpeg print warnings of their own, which can quote a stream URL with its password.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

if TYPE_CHECKING:
    from edgefer.edge.pipeline.classify import classify
    from edgefer.edge.pipeline.events import Event
    from edgefer.edge.pipeline.events import events
    from edgefer.edge.pipeline.recognizer import Recognizer
    from edgefer.edge.core.results import ClipResult
    from edgefer.edge.core.results import Face
    from edgefer.edge.core.results import Result
    from edgefer.edge.core.results import Stretch
    from edgefer.edge.core.frame import Frame
    from edgefer.edge.sources.opening import frames
    from edgefer.edge.tools.run.library import run

__all__ = [
    "ClipResult",
    "EdgeferError",
    "Event",
    "Face",
    "Frame",
    "ModelError",
    "OutputError",
    "Recognizer",
    "Result",
    "SourceError",
    "Stretch",
    "UsageError",
    "classify",
    "events",
    "frames",
    "run",
]

# Loaded on first use, so that `edgefer --help` does not wait for NumPy, OpenCV and onnxruntime.
_HOMES = {
    "ClipResult": "core.results",
    "Event": "pipeline.events",
    "Face": "core.results",
    "Frame": "core.frame",
    "Recognizer": "pipeline.recognizer",
    "Result": "core.results",
    "Stretch": "core.results",
    "classify": "pipeline.classify",
    "events": "pipeline.events",
    "frames": "sources.opening",
    "run": "tools.run.library",
}


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'edgefer' has no attribute {name!r}")
        return getattr(import_module(f"edgefer.edge.{_HOMES[name]}"), name)
