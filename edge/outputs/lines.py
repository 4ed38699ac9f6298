"""A file that only ever holds whole lines."""

import contextlib
import sys
from pathlib import Path
from typing import BinaryIO

from edgefer.edge.errors import OutputError
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output


class LineFile:
    """Each write reaches the system at once, and one that fails is taken back."""

    def __init__(self, target: str, *, header: str = "") -> None:
        self._is_file = target != STANDARD_OUTPUT
        self._name = target if self._is_file else "standard output"
        self._size = 0
        try:
            self._file: BinaryIO = (
                Path(target).open("wb", buffering=0)  # noqa: SIM115
                if self._is_file
                else open(sys.stdout.fileno(), "wb", buffering=0, closefd=False)  # noqa: SIM115
            )
        except OSError as error:
            raise self._failure(error) from error
        self.write(header)

    def write(self, lines: str) -> None:
        content = lines.encode(errors="backslashreplace")
        try:
            written = 0
            while written < len(content):
                written += self._file.write(content[written:])
        except BrokenPipeError:
            raise
        except OSError as error:
            if self._is_file:
                with contextlib.suppress(OSError):
                    self._file.truncate(self._size)
            raise self._failure(error) from error
        self._size += written

    def close(self) -> None:
        self._file.close()

    def _failure(self, error: OSError) -> OutputError:
        return OutputError(f"cannot write {self._name}: {error.strerror}")


class LineOutput(Output):
    def __init__(self, file: LineFile) -> None:
        self._file = file

    def close(self) -> None:
        self._file.close()
