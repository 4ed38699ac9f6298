"""What the command line prints besides results."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from edgefer.edge.core.text import printable

if TYPE_CHECKING:
    from edgefer.edge.artifact import Artifact


def tell(message: object) -> None:
    """Print `message` as one line on standard error."""
    print(f"edgefer: {printable(' '.join(str(message).splitlines()))}", file=sys.stderr, flush=True)


def save_artifact(artifact: "Artifact", path: Path) -> None:
    """Save the artifact, and print its size and labels."""
    artifact.save(path)
    size_kb = path.stat().st_size / 1000
    print(printable(f"{path}: {size_kb:.0f} KB, labels {', '.join(artifact.labels)}"))
