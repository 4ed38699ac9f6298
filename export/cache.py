"""The one cache of the training side: faces' features, exported backbones and checkpoints.

An entry's name is a hash of its inputs and of `version()`, so a stale entry is never found.
Entries are deleted when they are old, and the least recently used when the cache is full.
"""

import contextlib
import functools
import hashlib
import os
import time
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np

from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.files import user_folder, write_atomically

Kind: TypeAlias = Literal["faces", "backbones", "checkpoints"]

MAX_BYTES = 5_000_000_000
"""Enough for the `bilstm` features of CREMA-D, the largest of the papers' sets."""
MAX_UNUSED_S = 30 * 24 * 3600
SLACK_SHARE = 0.05
"""Pruning is slow, so it frees this share of the cache and runs again only once that is full."""
SOURCE_FOLDERS = [
    Path(import_module(f"edgefer.{name}").__path__[0]) for name in ("edge", "export", "kernels")
]
LIBRARIES = (
    "ai-edge-litert", "av", "dlib-bin", "numpy", "onnx", "onnxruntime", "opencv-python",
    "opencv-python-headless", "timm", "torch",
)  # fmt: skip

_bytes_since_pruning = 0


@functools.cache
def version() -> str:
    """A hash of edgefer's code, its embedded models and the versions of the libraries it uses."""
    digest = hashlib.sha256()
    for folder in SOURCE_FOLDERS:
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".efm", ".mp4"):
                digest.update(path.read_bytes())
    for library in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            digest.update(f"{library} {metadata.version(library)}".encode())
    return digest.hexdigest()


def entry_path(kind: Kind, *inputs: object) -> Path:
    """Where the result of `inputs` is kept. An array counts by content, all else by its repr."""
    digest = hashlib.sha256(version().encode())
    for value in inputs:
        if isinstance(value, np.ndarray):
            digest.update(np.ascontiguousarray(value).data)
            digest.update(ascii((value.shape, value.dtype)).encode())
        else:
            digest.update(ascii(value).encode())
    path = user_folder("cache") / kind / digest.hexdigest()[:32]
    with contextlib.suppress(OSError):
        os.utime(path)  # Pruning goes by the time of the last use.
    return path


def store(path: Path, content: bytes) -> None:
    """Write an entry. A failure is ignored, because without a cache work is only slower."""
    global _bytes_since_pruning
    with contextlib.suppress(OSError, OutputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, content)
    _bytes_since_pruning += len(content)
    if _bytes_since_pruning > SLACK_SHARE * MAX_BYTES:
        prune()


def prune() -> None:
    """Delete the entries that are too old, and the least recently used that do not fit."""
    global _bytes_since_pruning
    _bytes_since_pruning = 0
    entries = []
    for kind in get_args(Kind):
        for path in (user_folder("cache") / kind).glob("*"):
            with contextlib.suppress(OSError):  # Another process may be pruning too.
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
    room = (1 - SLACK_SHARE) * MAX_BYTES
    for used_s, size, path in sorted(entries, reverse=True):
        room -= size
        if room < 0 or time.time() - used_s > MAX_UNUSED_S:
            with contextlib.suppress(OSError):
                path.unlink()
