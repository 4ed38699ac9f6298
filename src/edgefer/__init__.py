"""Facial-expression recognition for small computers. See docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from edgefer.edge.errors import EdgeferError, ModelError, OutputError, SourceError, UsageError

# onnxruntime reads this when it is imported, and otherwise uploads usage data.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenCV and FFmpeg print warnings of their own, which can quote a stream URL with its password.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

if TYPE_CHECKING:
    from edgefer.edge.clips import classify
    from edgefer.edge.events import Event, events
    from edgefer.edge.recognizer import Recognizer
    from edgefer.edge.results import ClipResult, Face, Result, Stretch
    from edgefer.edge.sources.frame import Frame
    from edgefer.edge.sources.opening import frames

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
]

# Loaded on first use, so that `edgefer --help` does not wait for NumPy, OpenCV and onnxruntime.
_HOMES = {
    "ClipResult": "results",
    "Event": "events",
    "Face": "results",
    "Frame": "sources.frame",
    "Recognizer": "recognizer",
    "Result": "results",
    "Stretch": "results",
    "classify": "clips",
    "events": "events",
    "frames": "sources.opening",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'edgefer' has no attribute {name!r}")
        return getattr(import_module(f"edgefer.edge.{_HOMES[name]}"), name)
