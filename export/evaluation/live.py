"""The label that `edgefer run` shows for a clip, which may differ from that of `classify`."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.pipeline.smoothing import Smoother
from edgefer.edge.sources.opening import open_clip
from edgefer.export.evaluation.predictions import Prediction
from edgefer.export.features.extraction import Example
from edgefer.export.progress import in_parallel
from edgefer.export.settings import Settings, YesOrNo

_Item = TypeVar("_Item")
_Timeline: TypeAlias = list[tuple[float, str | None]]

MIN_PLAYED_S = 1.5
"""A shorter clip, such as CK+'s, ends at its peak. Its last frame is held until this time."""


@dataclass(frozen=True)
class LiveSettings(Settings):
    live: YesOrNo = True
    """Play the tested clips as `run` would. A model that reads pixels decodes them again."""


def with_live_guesses(
    predictions: Sequence[Prediction], artifact: Artifact, detector: str, landmarker: str
) -> list[Prediction]:
    """Play each clip frame by frame, and add the most frequent label of its second half."""
    per_thread = threading.local()

    def play(prediction: Prediction) -> Prediction:
        example = prediction.example
        # `run` has no option for clips of tight faces.
        if example.sample.is_photo or example.sample.cropped:
            return prediction
        if example.problem:
            return replace(prediction, is_played=True)
        if not hasattr(per_thread, "recognizer"):
            per_thread.recognizer = Recognizer(
                artifact, 1, detector=detector, landmarker=landmarker
            )
        reads_pixels = per_thread.recognizer.model.reads_pixels
        timeline = (_play_frames if reads_pixels else _play_landmarks)(
            per_thread.recognizer, example
        )
        return replace(prediction, is_played=True, live_guess=_second_half_label(timeline))

    # Folds that run side by side already use every core.
    if threading.current_thread() is not threading.main_thread():
        return list(map(play, predictions))
    return in_parallel(play, predictions, "Playing live")


def _second_half_label(timeline: _Timeline) -> str | None:
    """Frames without a label count too, so a model that is mostly silent gets None."""
    middle_s = timeline[-1][0] / 2
    return Counter(label for time_s, label in timeline if time_s >= middle_s).most_common()[0][0]


def _play_frames(recognizer: Recognizer, example: Example) -> _Timeline:
    def largest_label(frame: Frame, time_s: float) -> str | None:
        faces = recognizer.process(frame, time_s).faces
        return max(faces, key=lambda face: face.box[3]).label if faces else None

    recognizer.reset()
    with open_clip(example.sample.path, reads_ahead=False) as frames:
        return _timeline(largest_label, ((frame, frame.time_s) for frame in frames))


def _play_landmarks(recognizer: Recognizer, example: Example) -> _Timeline:
    """The example holds all that the model reads, so nothing is decoded or tracked again."""
    model = recognizer.model
    follower = model.follow()
    smoother = Smoother()

    def smoothed_label(landmarks: Array, time_s: float) -> str | None:
        scores = follower.update(landmarks, time_s)
        return None if scores is None else model.labels[smoother.update(scores, time_s)[1]]

    return _timeline(smoothed_label, zip(example.features, example.times_s.tolist(), strict=True))


def _timeline(
    label_of: Callable[[_Item, float], str | None], frames: Iterable[tuple[_Item, float]]
) -> _Timeline:
    timeline = []
    for frame, time_s in frames:
        timeline.append((time_s, label_of(frame, time_s)))
    held_s = np.arange(time_s + 1 / ASSUMED_FPS, MIN_PLAYED_S, 1 / ASSUMED_FPS).tolist()
    return timeline + [(later_s, label_of(frame, later_s)) for later_s in held_s]
