"""Keeping a model that is too large from taking the board down with it."""

import zipfile
from contextlib import suppress
from pathlib import Path

from edgefer.edge.artifact import artifact_path
from edgefer.edge.core.errors import ModelError
from edgefer.edge.device.board import available_memory_mb

PROCESS_MB = 100
"""Python and the libraries, less the pages of their code, which the system can drop."""
COPIES_IN_MEMORY = 5
"""How many times its own size a network takes while it is read, parsed, optimized and packed."""


class DoesNotFit(ModelError):
    """A model needs more memory than is free."""


def check_memory(model: str) -> None:
    """Refuse a model that would not fit, before the system swaps or kills other programs."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(artifact_path(model)) as archive:
        unpacked_mb = sum(entry.file_size for entry in archive.infolist()) / 1e6
        needed_mb = PROCESS_MB + COPIES_IN_MEMORY * unpacked_mb
        if needed_mb > (free_mb := available_memory_mb()):
            raise DoesNotFit(
                f"it needs about {needed_mb:.0f} MB of memory, and {free_mb:.0f} MB are free"
            )


def volunteer_for_oom_killer() -> None:
    """If memory runs out all the same, have Linux end this process before any other."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
