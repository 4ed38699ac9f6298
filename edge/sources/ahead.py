"""Work on another core, while the caller handles what came before."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from edgefer.edge.device.board import available_memory_mb

_Result = TypeVar("_Result")

MAX_AHEAD_PIXELS = 20_000_000
BYTES_IN_FLIGHT_A_PIXEL = 48
"""Up to eight pictures are in flight, each of 3 bytes a pixel. They may fill half the memory."""


@cache
def _max_pixels_ahead() -> float:
    return min(MAX_AHEAD_PIXELS, available_memory_mb() * 1e6 / BYTES_IN_FLIGHT_A_PIXEL)


def is_large(pixels: int) -> bool:
    """Whether pictures of this size take so much memory that they are handled one at a time."""
    return pixels > _max_pixels_ahead()


@dataclass(frozen=True)
class PictureJob(Generic[_Result]):
    """A job for `started_ahead` that holds a picture of this many pixels."""

    work: Callable[[], _Result]
    pixels: int

    def __call__(self) -> _Result:
        return self.work()


def started_ahead(
    jobs: Iterable[Callable[[], _Result]], threads: int, spare: int = 0
) -> Generator[Callable[[], _Result], None, None]:
    """Yield the jobs in order, while `threads` start on later ones. Calling a job waits for it.

    `spare` more jobs are queued, so that the threads stay busy when the caller is slow for once.
    A `PictureJob` with a large picture runs alone, when it is called.
    Closing the generator waits for all, so that the caller may release what they read from.
    """
    if not threads:
        yield from jobs
        return
    started: deque[Callable[[], _Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            if isinstance(job, PictureJob) and is_large(job.pixels):
                while started:
                    yield started.popleft()
                yield job
                del job  # Free this picture before the next one is decoded.
                continue
            try:
                started.append(pool.submit(job).result)
            except RuntimeError:  # A pool refuses work once the program's main thread has ended.
                started.append(job)
            if len(started) > threads + spare:
                yield started.popleft()
        yield from started
