"""The shape of a picture, as people write it."""

import re

from edgefer.edge.core.errors import UsageError

MAX_ASPECT = 8
_NUMBER = r"\s*([0-9]*\.?[0-9]+)\s*"


def parse_aspect(aspect: str | float) -> float:
    """Width over height, from `16:9`, `16/9`, `16x9` or `1.78`."""
    parts = re.fullmatch(f"{_NUMBER}(?:[:/xX]{_NUMBER})?", str(aspect))
    width, height = (float(parts[1]), float(parts[2] or 1)) if parts else (0.0, 0.0)
    if not height or not 1 / MAX_ASPECT <= width / height <= MAX_ASPECT:
        raise UsageError(
            f"the aspect must be from 1:{MAX_ASPECT} to {MAX_ASPECT}:1, not {aspect!r}",
            hint="write it as 16:9 or 1.78",
        )
    return width / height
