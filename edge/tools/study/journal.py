"""The finished parts of an unfinished study, kept on disk so that it can be resumed."""

import contextlib
import hashlib
import os
import pickle
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from edgefer.edge.core.errors import OutputError, SourceError
from edgefer.edge.core.files import user_folder
from edgefer.edge.outputs.storage import LockedFile, reporting_errors

FORGOTTEN_AFTER_S = 30 * 24 * 3600


def fingerprint(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def file_stamps(files: Iterable[Path]) -> list[object]:
    """Values that change when one of the files does, even if its modification time is put back."""
    stamps: list[object] = []
    for path in files:
        with contextlib.suppress(OSError):  # The job that reads the file reports this.
            status = path.stat()
            stamps.append((path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


@contextlib.contextmanager
def journal_folder(key: str) -> Iterator[Path]:
    """A private folder for one study's parts. It stays only if the study does not finish."""
    folder = user_folder("cache") / "unfinished" / key
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Unpickling a part can run code, so a folder that belongs to another user is not used.
        if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
            raise PermissionError
        lock = LockedFile(folder / "lock")
    except (OSError, OutputError):
        lock = None
    if lock is None:  # The cache is read-only, or the same study is running twice.
        with tempfile.TemporaryDirectory(prefix="edgefer-") as temporary:
            yield Path(temporary)
        return
    with contextlib.closing(lock):
        _forget_old(folder)
        try:
            yield folder
        except BrokenPipeError:  # The reader has all that it wants.
            shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)


def _forget_old(current: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in current.parent.iterdir():
            if folder != current and time.time() - folder.stat().st_mtime > FORGOTTEN_AFTER_S:
                shutil.rmtree(folder)


def write_part(path: Path, items: Iterable[object]) -> Path:
    """Store the items as they come, and return where they are.

    Only a part without a failure gets the name `path`, so a file that failed is tried again.
    """
    draft = path.with_suffix(".draft")
    has_failed = False
    with reporting_errors(draft):
        draft.unlink(missing_ok=True)
        with contextlib.closing(LockedFile(draft)) as locked, draft.open("wb") as file:
            for item in items:
                locked.check_room()
                has_failed |= isinstance(item, SourceError)
                pickle.dump(item, file)
            file.flush()
            os.fsync(file.fileno())
        return draft if has_failed else draft.replace(path)


def read_part(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
