"""What a fusion recipe keeps of a clip, before it knows whether its data is of speech."""

from dataclasses import replace
from typing import Any

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.sequence.fusion.encoder import ClipEncoder
from edgefer.export.recipes.sequences import is_spoken

# These prefixes mark a window of the clip, as a model of speech reads it.
WHOLE = "whole_"
FIRST_HALF = "first_half_"
"""Live, a label is due before the sentence has ended."""

_CLASSIFIED_PARTS = ("hog_hof", "steps", "head")


class TrainingEncoder(ClipEncoder):
    """Summarizes a clip as a posed one and, for the default variant, as windows of speech too."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        for_speech = replace(artifact, preprocessing=artifact.preprocessing | {"speech": True})
        self._for_speech = None if self._as_paper else ClipEncoder(for_speech, engine)

    def parts(self, features: Array, times_s: Array, vectors: dict[float, Array]) -> dict[str, Any]:
        parts = super().parts(features, times_s, vectors)
        parts["spoken"] = is_spoken(features["landmarks"], times_s)
        if self._for_speech:
            for prefix, end in ((WHOLE, None), (FIRST_HALF, max(len(times_s) // 2, 2))):
                window = self._for_speech.parts(features[:end], times_s[:end], vectors)
                parts |= {prefix + name: window[name] for name in _CLASSIFIED_PARTS}
        return parts


def as_window(summaries: Array, prefix: str) -> Array:
    """A copy in which the classifier's inputs are those of one window of speech."""
    window = summaries.copy()
    for name in _CLASSIFIED_PARTS:
        window[name] = summaries[prefix + name]
    return window
