"""What every recipe that reads movement puts into its artifact."""

from collections.abc import Iterable

import numpy as np

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.labels import NEUTRAL
from edgefer.edge.faces.alignment import tracking_box
from edgefer.edge.models.sequence.movement import MovementGauge
from edgefer.edge.signals.mouth import Speech, lip_gap
from edgefer.export.settings import Choice

MIN_SPEAKING = 0.25
"""A clip is of speech if the mean of its `speaking` signal is above this."""
SPEECH = Choice("auto", "yes", "no")


def is_spoken(landmarks: Points, times_s: Array) -> bool:
    speech = Speech()
    gaps = (lip_gap(points, tracking_box(points).side) for points in landmarks)
    speaking = map(speech.update, gaps, np.diff(times_s, prepend=times_s[0]).tolist())
    return sum(speaking) > MIN_SPEAKING * len(times_s)


def is_speech_data(setting: str, spoken: Iterable[bool]) -> bool:
    """Whether the clips are of speech rather than of posed expressions. `auto` goes by most."""
    return bool(np.mean(list(spoken)) > 0.5) if setting == "auto" else setting == "yes"


def clip_ends(
    clips: Iterable[Points], gauge: MovementGauge | None = None
) -> tuple[Points, Points, Array]:
    """The onset, the peak and whether it moves, for each clip of upright shapes."""
    first, *others = clips
    ends = map((gauge or MovementGauge(first[0])).ends, (first, *others))
    onsets, peaks, _, moves = map(np.array, zip(*ends, strict=True))
    return onsets, peaks, moves


def movement_arrays(onsets: Points, peaks: Points, moves: Array, labels: Array) -> dict[str, Array]:
    """The arrays of a `SequenceModel`, from the training clips' ends and label names."""
    expressive = sorted(set(labels.tolist()) - {NEUTRAL})
    if still := [label for label in expressive if not moves[labels == label].any()]:
        raise DatasetError(
            f"the face does not move in any clip of {', '.join(still)}",
            hint="this recipe reads movement, so each clip must start at rest and then show the "
            "expression",
        )
    changes = [(peaks - onsets)[labels == label].mean(axis=0) for label in expressive]
    return {"rest_shape": onsets.mean(axis=0), "typical_changes": np.stack(changes)}
