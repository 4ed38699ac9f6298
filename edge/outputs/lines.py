"""Text files that only ever hold whole lines, however long a run lasts."""

import contextlib
import logging
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output
from edgefer.edge.outputs.storage import LockedFile, Retention, numbered_names, reporting_errors

log = logging.getLogger(__name__)

# Short enough to check before each frame of a camera, and long enough not to slow a video down.
CHECK_EVERY_S = 0.005


class LineFile:
    """Hands each write to the system at once, and takes back one that fails halfway.

    A full file becomes NAME.1, after NAME.1 has become NAME.2, and so on. A file that somebody
    deletes, renames or empties is begun again.
    """

    def __init__(
        self, target: str, retention: Retention | None = None, *, header: str = ""
    ) -> None:
        self._retention = retention or Retention()
        self._header = _encoded(header)
        self._name = "standard output" if target == STANDARD_OUTPUT else target
        self._file: LockedFile | None = None
        self._size = 0
        self._check_due_s = 0.0
        self._has_failed = False
        self._is_fresh = True
        with reporting_errors(self._name):
            if target == STANDARD_OUTPUT:
                self._descriptor = os.dup(sys.stdout.fileno())
                self._write(self._header)
            else:
                self._open(Path(target), append=self._retention.append)

    def write(self, lines: str, as_first: Callable[[], str] | None = None) -> None:
        """Write whole lines. For this run's first write in a file, `as_first` gives the text."""
        # Closing an output can write its last events, and must not report the same failure again.
        if self._has_failed:
            return
        content = _encoded(as_first() if as_first and self._is_fresh else lines)
        try:
            if self._file and self._file.path:
                self._prepare(self._file, self._file.path, len(content))
            if as_first and self._is_fresh:  # `_prepare` may have begun another file.
                content = _encoded(as_first())
            self._write(content)
            self._is_fresh = False
        except Exception:
            self._has_failed = True
            with reporting_errors(self._name):
                raise

    def close(self) -> None:
        os.close(self._descriptor)

    def _prepare(self, file: LockedFile, path: Path, byte_count: int) -> None:
        """Make sure that the file at `path` is the open one, and can take that many more bytes."""
        if (now := time.monotonic()) >= self._check_due_s:
            self._check_due_s = now + CHECK_EVERY_S
            if not file.is_in_place():
                log.info("%s was moved or deleted; beginning it again", self._name)
                self._open(path, append=True)
                return
            file.check_room()
            if not file.size:  # logrotate's copytruncate empties a file in place.
                self._size = 0
                self._is_fresh = True
                self._write(self._header)
        limit = self._retention.max_bytes
        if limit and self._size + byte_count > limit and self._size > len(self._header):
            _rotate(path, self._retention.keep)
            self._open(path, append=True)

    def _open(self, wanted: Path, *, append: bool) -> None:
        path = next(filter(self._can_add_to, numbered_names(wanted))) if append else wanted
        if path != wanted:
            log.warning("%s has other columns and stays as it is; writing to %s", wanted, path)
            self._name = str(path)
        file = LockedFile(path)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(file.close)
            file.check_room()
            if file.path and not append:
                os.ftruncate(file.descriptor, 0)
            size = file.size if file.path else 0
            # A power failure can leave half a line at the end.
            start = self._header if not size else b"" if _ends_line(path) else b"\n"
            _write_whole(file.descriptor, start, can_undo=bool(file.path))
            on_failure.pop_all()
        if self._file:
            self._file.close()
        self._file = file
        self._descriptor = file.descriptor
        self._size = size + len(start)
        self._is_fresh = True

    def _can_add_to(self, path: Path) -> bool:
        if not path.is_file():
            return True
        with path.open("rb") as earlier:
            return earlier.read(len(self._header)) in (b"", self._header)

    def _write(self, content: bytes) -> None:
        _write_whole(self._descriptor, content, can_undo=bool(self._file and self._file.path))
        self._size += len(content)


class LineOutput(Output):
    def __init__(self, file: LineFile) -> None:
        self._file = file

    def close(self) -> None:
        self._file.close()


def segment_path(path: Path, age: int) -> Path:
    """The name of a result file after `age` rotations."""
    return Path(f"{path}.{age}") if age else path


def _rotate(path: Path, keep: int | None) -> None:
    """Move each segment up by one number. Only segment number `keep` is ever overwritten."""
    last = 1
    while last != keep and segment_path(path, last).exists():
        last += 1
    for age in range(last, 0, -1):
        segment_path(path, age - 1).replace(segment_path(path, age))


def _write_whole(descriptor: int, content: bytes, *, can_undo: bool) -> None:
    written = 0
    try:
        while written < len(content):
            written += os.write(descriptor, content[written:])
    except OSError:
        if can_undo and written:
            with contextlib.suppress(OSError):
                os.ftruncate(descriptor, os.fstat(descriptor).st_size - written)
        raise


def _ends_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
