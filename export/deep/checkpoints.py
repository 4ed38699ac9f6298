"""Where a command's fits keep their progress, and for how long."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.files import user_folder

# The folds' threads add to it too, so it is no context variable.
_commands: list[set[Path]] = []


@contextmanager
def resumable() -> Iterator[None]:
    """Fits inside keep checkpoints, those of finished folds too, until the whole block succeeds."""
    used: set[Path] = set()
    _commands.append(used)
    try:
        yield
    finally:
        _commands.pop()
    for path in used:
        with suppress(OSError):
            path.unlink()


def checkpoint_for(settings: object, *data: Array) -> Path | None:
    """A file in the user's cache that the same work finds again; None outside `resumable`."""
    if not _commands:
        return None
    key = hashlib.sha256(ascii(settings).encode())
    for array in data:
        key.update(np.ascontiguousarray(array).data)
    path = user_folder("cache") / "checkpoints" / f"{key.hexdigest()[:32]}.pt"
    _commands[-1].add(path)
    return path
