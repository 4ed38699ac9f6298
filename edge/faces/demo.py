"""The face of the demo clip, for steps that need some face and must depend on no dataset."""

import itertools
from typing import Any

from edgefer.edge.engines.engine import FLOAT
from edgefer.edge.faces.choices import EMBEDDED, build_finder
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.sources.opening import DEMO_CLIP, frames

SMILE_ONSET = range(18, 34)
OPEN_MOUTH = range(100, 101)


def demo_faces(numbers: range, landmarker: str = EMBEDDED) -> list[SeenFace]:
    finder = build_finder(FLOAT, 1, landmarker=landmarker)
    memory: dict[str, Any] = {}
    with frames(DEMO_CLIP) as clip:
        chosen = itertools.islice(clip, numbers.start, numbers.stop, numbers.step)
        return [finder.in_photo(f.image)[0].seen(f.image, memory, f.time_s) for f in chosen]
