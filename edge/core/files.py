"""Where edgefer keeps files, reading one within a limit, and replacing one atomically."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from edgefer.edge.core.errors import DatasetError, EdgeferError, OutputError, UsageError
from edgefer.edge.core.limits import MAX_FILE_BYTES

_MAX_PIPED_BYTES = 1 << 26


def user_folder(kind: Literal["cache", "config"]) -> Path:
    # Unlike Path.home, expanduser does not fail for a user who has no home.
    default = os.path.expanduser(f"~/.{kind}")  # noqa: PTH111
    return Path(os.environ.get(f"XDG_{kind.upper()}_HOME") or default, "edgefer")


def read_limited(path: Path, kind: type[EdgeferError], max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """The content of a file of up to `max_bytes`. A failure is raised as `kind`."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe or a device has no size, and may have no end.
            limit = max_bytes if size else min(max_bytes, _MAX_PIPED_BYTES)
            content = file.read(size or limit + 1) if size <= limit else b""
    except OSError as error:
        raise kind(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:  # The name holds a null byte.
        raise kind(f"cannot read {path}: {error}") from error
    if max(size, len(content)) > limit:
        raise kind(f"{path} is too large: the limit is {limit >> 20} MiB")
    return content


def read_text(path: Path) -> str:
    """The text of a dataset's file, such as a label CSV."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_limited(path, DatasetError)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text", hint="save it as CSV UTF-8") from error
    if "\0" in text:
        raise DatasetError(f"{path} is not UTF-8 text", hint="save it as CSV UTF-8")
    return text


def file_identity(path: Path) -> object:
    """A value that is equal for two names of one file, such as a link and its target."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, before any work is done or any file is replaced."""
    folder = path.absolute().parent
    if path.is_dir():
        raise OutputError(f"cannot write {path}: it is a folder")
    if not folder.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise OutputError(f"cannot write {path}: it is read-only")


def check_target(path: Path, suffixes: Sequence[str]) -> None:
    """As `check_writable`, and refuse another suffix, which may be an input named by mistake."""
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"the name {path} must end in {' or '.join(suffixes)}")
    check_writable(path)


def write_atomically(
    path: Path, content: bytes, *, parents: bool = False, private: bool = False
) -> None:
    """Write a file whole or not at all. Only its owner can read a `private` one."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
