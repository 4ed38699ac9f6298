"""Where edgefer keeps files, and replacing one so that readers never see a part of it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from edgefer.edge.errors import OutputError, UsageError


def user_folder(kind: Literal["cache", "config"]) -> Path:
    # Unlike Path.home, expanduser does not fail for a user who has no home.
    default = os.path.expanduser(f"~/.{kind}")  # noqa: PTH111
    return Path(os.environ.get(f"XDG_{kind.upper()}_HOME") or default, "edgefer")


def check_writable(path: Path) -> None:
    """Refuse early, before any work is done or any other output is replaced."""
    folder = path.absolute().parent
    if path.is_dir():
        raise OutputError(f"cannot write {path}: it is a folder")
    if not folder.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise OutputError(f"cannot write {path}: it is read-only")


def check_target(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse, before the long work, a file that could not be written or might be an input."""
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"the name {path} must end in {' or '.join(suffixes)}")
    check_writable(path)


def write_atomically(path: Path, content: bytes, *, parents: bool = False) -> None:
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
