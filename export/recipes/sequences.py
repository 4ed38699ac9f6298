"""What every recipe that reads movement puts into its artifact."""

from collections.abc import Iterable

import numpy as np

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.labels import NEUTRAL
from edgefer.edge.models.sequence.movement import MovementGauge


def clip_ends(clips: Iterable[Points]) -> tuple[Points, Points, Array]:
    """The onset, the peak and whether it moves, for each clip of upright shapes."""
    first, *others = clips
    ends = map(MovementGauge(first[0]).ends, (first, *others))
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
