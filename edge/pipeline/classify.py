"""One label for a whole clip."""

import itertools
import os
import time
from collections.abc import Iterable

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.aspect import parse_aspect
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS
from edgefer.edge.core.results import ClipResult
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.pipeline.subject import SubjectGatherer
from edgefer.edge.sources.opening import open_clip
from edgefer.edge.sources.photos import PhotoSource

NO_FACE = "no face was found"


def classify(
    clip: str | os.PathLike[str] | Iterable[Image | Frame],
    model: str | os.PathLike[str] | Recognizer = "default",
    *,
    cropped: bool = False,
    aspect: float | str | None = None,
) -> ClipResult:
    """Name the expression of the largest face that stays in view.

    Args:
        clip: A video, a photo, a folder of one clip's frames, or the frames themselves.
        model: As for `Recognizer`. Pass a `Recognizer` to load the model once for many clips.
        cropped: Each frame already is one tight face.
        aspect: The true shape of a file that is stored squeezed, such as "16:9".
    """
    recognizer = model if isinstance(model, Recognizer) else Recognizer(model)
    if isinstance(clip, str | os.PathLike):
        ratio = None if aspect is None else parse_aspect(aspect)
        return classify_file(clip, recognizer, cropped, ratio)
    if aspect is not None:
        raise UsageError("aspect is for files", hint="resize your own frames first")
    return _classify(itertools.starmap(_timed, enumerate(clip)), "", recognizer, cropped)


def classify_file(
    clip: str | os.PathLike[str],
    recognizer: Recognizer,
    cropped: bool,
    aspect: float | None,
    reads_ahead: bool = True,
) -> ClipResult:
    """As `classify`. Without `reads_ahead`, decoding stays on the caller's core."""
    with open_clip(clip, reads_ahead=reads_ahead, aspect=aspect) as source:
        if cropped and not isinstance(source, PhotoSource):
            raise UsageError(f"--cropped is for photos, and {source.name} is a video")
        return _classify(source, source.name, recognizer, cropped)


def _timed(number: int, item: Image | Frame) -> Frame:
    frame = item if isinstance(item, Frame) else Frame(item, number=number)
    return frame if frame.is_timed else frame.retimed(number / ASSUMED_FPS)


def _classify(
    frames: Iterable[Frame], name: str, recognizer: Recognizer, cropped: bool
) -> ClipResult:
    model = recognizer.model
    gatherer = SubjectGatherer(
        recognizer.finder, model.describe, cropped=cropped, colour=recognizer.reads_colour
    )
    count = 0
    busy_s = 0.0
    for frame in frames:
        started = time.perf_counter()
        gatherer.add(frame)
        busy_s += time.perf_counter() - started
        count += 1
        del frame  # Free this picture before the next one is decoded.
    started = time.perf_counter()
    subject = gatherer.subject()
    reason = subject.reason if subject else NO_FACE
    scores = model.score_clip(subject.features, subject.times_s) if subject and not reason else None
    label, named = model.name_scores(scores)
    busy_s += time.perf_counter() - started
    if label is None and reason is None:
        reason = model.undecided
    return ClipResult(name, label, named, count, 1000 * busy_s, reason, gatherer.mean_signals())
