"""A file that only ever holds whole lines."""

import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from edgefer.edge.core.errors import OutputError
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output


@dataclass(frozen=True)
class Retention:
    """What becomes of a file's earlier lines.

    Attributes:
        append: Add to an existing file instead of replacing it.
        max_bytes: Past this, the file becomes NAME.1, that one NAME.2, and so on.
        keep: How many of those are kept.
    """

    append: bool = False
    max_bytes: int | None = None
    keep: int = 1


class LineFile:
    """Each write reaches the system at once, and one that fails is taken back."""

    def __init__(
        self, target: str, retention: Retention | None = None, *, header: str = ""
    ) -> None:
        self._retention, self._header = retention or Retention(), _encoded(header)
        self._name = "standard output" if target == STANDARD_OUTPUT else target
        self._path: Path | None = None
        """Only for a regular file; a pipe or a device can be neither cut back nor rotated."""
        self._size, self._has_failed = 0, False
        with self._reporting():
            if target == STANDARD_OUTPUT:
                self._descriptor = os.dup(sys.stdout.fileno())
                self._write(self._header)
            else:
                self._open(Path(target))

    def write(self, lines: str) -> None:
        if self._has_failed:  # said once already; this is only a farewell
            return
        content, limit = _encoded(lines), self._retention.max_bytes
        with self._reporting():
            if self._path and limit and len(self._header) < self._size > limit - len(content):
                self._rotate(self._path)
            self._write(content)

    def close(self) -> None:
        os.close(self._descriptor)

    def _open(self, path: Path) -> None:
        replace = 0 if self._retention.append else os.O_TRUNC
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | replace, 0o666)
        self._path = path.resolve() if path.is_file() else None
        self._size = path.stat().st_size if self._path else 0
        if not self._size:
            self._write(self._header)
            return
        with path.open("rb") as earlier:
            if earlier.read(len(self._header)) != self._header:
                raise OutputError(
                    f"cannot add to {path}: it has other columns", hint="name another file"
                )
            earlier.seek(-1, os.SEEK_END)
            if earlier.read() != b"\n":  # a power failure cut its last line
                self._write(b"\n")

    def _rotate(self, path: Path) -> None:
        names = [path, *(Path(f"{path}.{age}") for age in range(1, self._retention.keep + 1))]
        for newer, older in reversed(list(pairwise(names))):
            if newer.exists():
                newer.replace(older)
        full = self._descriptor
        self._open(path)
        os.close(full)

    def _write(self, content: bytes) -> None:
        written = 0
        try:
            while written < len(content):
                written += os.write(self._descriptor, content[written:])
        except OSError:
            if self._path and written:
                with contextlib.suppress(OSError):
                    os.ftruncate(self._descriptor, os.fstat(self._descriptor).st_size - written)
            raise
        self._size += written

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            self._has_failed = True
            raise
        except OSError as error:
            self._has_failed = True
            raise OutputError(f"cannot write {self._name}: {error.strerror}") from error


class LineOutput(Output):
    def __init__(self, file: LineFile) -> None:
        self._file = file

    def close(self) -> None:
        self._file.close()


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
