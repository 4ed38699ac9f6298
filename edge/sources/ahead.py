"""Decoding on another core while the caller works on what came before."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from typing import TypeVar

_Result = TypeVar("_Result")
CLOSE_WAIT_S = 10.0


def started_ahead(
    jobs: Iterable[Callable[[], _Result]], count: int
) -> Generator[Callable[[], _Result], None, None]:
    """The same jobs, in order. The next `count` of them already run, and a call waits for one.

    Each has a thread of its own: a pool refuses work once a program's main thread has ended.
    """
    if not count:
        yield from jobs
        return
    running: deque[Future[_Result]] = deque()
    try:
        for job in jobs:
            if len(running) == count:
                wait([running[0]])
            running.append(Future())
            threading.Thread(target=_run, args=(job, running[-1])).start()
            if len(running) > count:
                yield running.popleft().result
        while running:
            yield running.popleft().result
    finally:  # the caller may now release what the jobs read from
        wait(running, CLOSE_WAIT_S)


def _run(job: Callable[[], _Result], future: Future[_Result]) -> None:
    try:
        future.set_result(job())
    except BaseException as error:  # raised again by `result`
        future.set_exception(error)
