"""Where a command keeps its training checkpoints, and for how long."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edgefer.export import cache

# The checkpoints of each running command. A context variable would not reach the folds' threads.
_commands: list[set[Path]] = []


@contextmanager
def resumable() -> Iterator[None]:
    """Fits inside write checkpoints, which are deleted only when the whole block has succeeded."""
    used: set[Path] = set()
    _commands.append(used)
    try:
        yield
    finally:
        _commands.pop()
    for path in used:
        with suppress(OSError):
            path.unlink()


def checkpoint_for(*inputs: object) -> Path | None:
    """The cache file for a fit with these settings and arrays; None outside `resumable`."""
    if not _commands:
        return None
    path = cache.entry_path("checkpoints", *inputs)
    _commands[-1].add(path)
    cache.prune()
    return path
