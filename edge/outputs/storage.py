"""The rules for every file that a run writes: one writer at a time, and room left on the disk."""

import contextlib
import itertools
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.files import file_identity

if sys.platform != "win32":
    import fcntl

# A run stops while this much is still free, so that its files can be closed and the system works.
RESERVE_BYTES = 50_000_000
RESERVE_SHARE = 0.05  # A small disk keeps this share free instead, if that is less.


@dataclass(frozen=True)
class Retention:
    """What becomes of an output's earlier content.

    Attributes:
        append: Keep what earlier runs wrote, instead of replacing it.
        max_bytes: The size at which the output goes on in a new segment.
        keep: How many full segments to keep. With None, nothing is ever deleted.
    """

    append: bool = False
    max_bytes: int | None = None
    keep: int | None = None


class FileInUseError(OutputError):
    """Another run holds the file's lock."""


class LockedFile:
    """A file that is open for appending, and locked against other runs until it is closed.

    Attributes:
        path: Where the file is, or None for a pipe or a device, which is neither locked nor split.
    """

    def __init__(self, name: Path) -> None:
        self.descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        status = os.fstat(self.descriptor)
        self._identity = status.st_dev, status.st_ino
        self.path: Path | None = None
        # /dev/stdout can lead to a regular file that has no name.
        if stat.S_ISREG(status.st_mode) and file_identity(name.resolve()) == self._identity:
            self.path = name.resolve()
            if not _lock(self.descriptor):
                self.close()
                raise FileInUseError(f"another run is writing {name}", hint="name another file")

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def is_in_place(self) -> bool:
        """False once somebody has deleted or renamed the file."""
        return self.path is None or file_identity(self.path) == self._identity

    def check_room(self, unwritten_bytes: int = 0) -> None:
        """Refuse to go on if that many more bytes would cut into the disk's reserve."""
        if self.path is None:
            return
        total, _, free = shutil.disk_usage(self.path.parent)
        # Some network file systems report no size at all.
        if total and free - unwritten_bytes < min(RESERVE_BYTES, RESERVE_SHARE * total):
            raise OutputError(
                f"stopped writing {self.path}: the disk is almost full", hint="free some space"
            )

    def close(self) -> None:
        os.close(self.descriptor)


def _lock(descriptor: int) -> bool:
    """False if another run holds the lock. The system releases it even when a run is killed."""
    if sys.platform != "win32":
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # Any other error comes from a file system that has no locks.
            return not isinstance(error, BlockingIOError)
    return True


def refuse_if_in_use(path: Path) -> None:
    if path.is_file():
        with reporting_errors(path):
            LockedFile(path).close()


def numbered_names(path: Path) -> Iterator[Path]:
    """`out.mp4`, `out-2.mp4`, `out-3.mp4` and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


@contextlib.contextmanager
def reporting_errors(name: object) -> Iterator[None]:
    """Raise a failed write as an `OutputError`. A reader that closes its pipe is no failure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror}") from error
