"""What the command line prints besides results."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from edgefer.edge.core.text import printable

if TYPE_CHECKING:
    from edgefer.edge.artifact import Artifact


def tell(message: object) -> None:
    """One line on standard error."""
    print(f"edgefer: {printable(' '.join(str(message).splitlines()))}", file=sys.stderr, flush=True)


def save_artifact(artifact: "Artifact", path: Path) -> None:
    artifact.save(path)
    size_kb = path.stat().st_size / 1000
    print(printable(f"{path}: {size_kb:.0f} KB, labels {', '.join(artifact.labels)}"))


def silence_native_libraries() -> None:
    """libjpeg, libpng and the engines write to descriptor 2; let only our own lines through."""
    if sys.stderr is not None and not os.environ.get("EDGEFER_DEBUG"):
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
