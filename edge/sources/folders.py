"""Folders as people have them: in natural order, and without what their systems put there."""

import re
from collections.abc import Iterator
from pathlib import Path

from edgefer.edge.core.errors import SourceError

_CLUTTER = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame2 before frame10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def visible_entries(folder: Path) -> list[Path]:
    """A folder's content in natural order, without hidden files such as macOS's `._` twins."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise SourceError(f"cannot read {folder}: {error.strerror}") from error
    return sorted(entries, key=lambda path: (natural_order(path), path.name))


def inner_folders(folder: Path) -> list[Path]:
    entries = visible_entries(folder)
    return [path for path in entries if path.is_dir() and path.name.lower() not in _CLUTTER]


def files_under(folder: Path, depth: int) -> Iterator[Path]:
    """Files down to `depth` folders below. The limit also ends any loop of links."""
    yield from (path for path in visible_entries(folder) if not path.is_dir())
    for inner in inner_folders(folder) if depth else ():
        yield from files_under(inner, depth - 1)
