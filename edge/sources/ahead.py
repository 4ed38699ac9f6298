"""Work on another core, while the caller handles what came before."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Result = TypeVar("_Result")


def started_ahead(
    jobs: Iterable[Callable[[], _Result]], threads: int, spare: int = 0
) -> Generator[Callable[[], _Result], None, None]:
    """The same jobs, in order, with `threads` at work on later ones. A call waits for its result.

    With `spare` more in the queue, a thread need not wait while the caller has a slow turn.
    Closing the generator waits for all, so that the caller may release what they read from.
    """
    if not threads:
        yield from jobs
        return
    started: deque[Callable[[], _Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            try:
                started.append(pool.submit(job).result)
            except RuntimeError:  # a pool refuses work once the program's main thread has ended
                started.append(job)
            if len(started) > threads + spare:
                yield started.popleft()
        yield from started
