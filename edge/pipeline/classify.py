"""One label for a whole clip."""

import os
import time
from collections.abc import Iterable

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS
from edgefer.edge.core.results import ClipResult
from edgefer.edge.faces.subject import SubjectGatherer
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.opening import open_clip
from edgefer.edge.sources.photos import PhotoSource, as_image

NO_FACE = "no face was found"


def classify(
    clip: str | os.PathLike[str] | Iterable[Image | Frame],
    model: str | os.PathLike[str] | Recognizer = "default",
    *,
    cropped: bool = False,
) -> ClipResult:
    """Name the expression of the largest face that stays in view.

    Args:
        clip: A video, a photo, a folder of one clip's frames, or the frames themselves.
        model: As for `Recognizer`. Pass a `Recognizer` to load the model once for many clips.
        cropped: Each frame already is one tight face.
    """
    recognizer = model if isinstance(model, Recognizer) else Recognizer(model)
    if isinstance(clip, str | os.PathLike):
        with open_clip(clip) as source:
            if cropped and not isinstance(source, PhotoSource):
                raise UsageError(f"--cropped is for photos, and {source.name} is a video")
            return _classify(source, source.name, recognizer, cropped)
    frames = (
        item if isinstance(item, Frame) else Frame(as_image(item), "", number, number / ASSUMED_FPS)
        for number, item in enumerate(clip)
    )
    return _classify(frames, "", recognizer, cropped)


def _classify(
    frames: Iterable[Frame], name: str, recognizer: Recognizer, cropped: bool
) -> ClipResult:
    model = recognizer.model
    gatherer = SubjectGatherer(recognizer.finder, model.describe, cropped=cropped)
    count, busy_s = 0, 0.0
    for frame in frames:
        started = time.perf_counter()
        gatherer.add(frame)
        busy_s += time.perf_counter() - started
        count += 1
    started = time.perf_counter()
    subject = gatherer.subject()
    label, scores = model.name_scores(None if subject is None else model.score_clip(*subject))
    busy_s += time.perf_counter() - started
    reason = None if label is not None else NO_FACE if subject is None else model.undecided
    return ClipResult(name, label, scores, count, 1000 * busy_s, reason)
