"""The frame loop, which the command and the library share."""

import itertools
import math
from collections.abc import Generator
from functools import partial

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.output import Output
from edgefer.edge.pipeline.events import is_interrupted
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.ahead import PictureJob, started_ahead
from edgefer.edge.sources.source import Source
from edgefer.edge.tools.run.pace import Pace


def process_source(
    source: Source,
    recognizer: Recognizer,
    output: Output,
    *,
    cropped: bool = False,
    pace: Pace | None = None,
    photo_threads: int = 0,
) -> Generator[Result, None, None]:
    """Recognize each frame of one source, write its result, and then yield it.

    Args:
        cropped: Each frame is a photo of one tight face.
        pace: Plays a recording no faster than it was taken.
        photo_threads: How many photos of a folder may be recognized at once.
    """

    def recognize(frame: Frame) -> tuple[Frame, Result]:
        if cropped:
            return frame, recognizer.process_photo(frame, cropped=True)
        result = recognizer.process(frame)
        if not frame.is_timed and result.moment:
            frame = frame.retimed(result.moment.time_s)
        return frame, result

    def as_job(frame: Frame) -> PictureJob[tuple[Frame, Result]]:
        return PictureJob(partial(recognize, frame), math.prod(frame.size))

    first = next(source, None)
    if first is None:
        return
    if cropped and not first.is_photo:
        raise UsageError(f"--cropped is for photos, and {source.name} is not one")
    threads = photo_threads if first.is_photo and source.length != 1 else 0
    jobs = map(as_job, itertools.chain(iter([first]), source))
    del first  # A large photo should not stay in memory until the source ends.
    recognizer.reset()
    with interrupts.held():
        output.begin(source)
    for job in started_ahead(jobs, threads):
        frame, result = job()
        if pace:
            pace.wait_for(frame)
        with interrupts.held():
            output.write(frame, result)
        del frame, job  # Free this picture before the next one is decoded.
        yield result
        if is_interrupted(source):
            recognizer.interrupt()
            with interrupts.held():
                output.interrupt()
