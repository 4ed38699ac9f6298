"""Work on all cores, with a progress bar if the output is a terminal."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from edgefer.edge.device.board import usable_cores

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def counting(items: Sequence[_Item], title: str) -> Iterable[_Item]:
    """Iterate with a progress bar, except on a worker thread: its pool already shows one."""
    is_main = threading.current_thread() is threading.main_thread()
    return _with_bar(items, title, len(items)) if is_main else items


def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item], title: str
) -> list[_Result]:
    """Map on threads. Decoders, engines and scikit-learn's solvers all release the GIL."""
    pool = ThreadPoolExecutor(usable_cores())
    try:
        with threadpool_limits(1):
            return list(_with_bar(pool.map(work, items), title, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)


def _with_bar(items: Iterable[_Item], title: str, count: int) -> Iterator[_Item]:
    console = Console(stderr=True)
    hidden = not sys.stderr.isatty()
    yield from track(items, title, count, console=console, transient=True, disable=hidden)


def in_words(seconds: float) -> str:
    """A rough duration, such as "3 hours"."""
    for unit, length_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length_s:
            return f"{seconds / length_s:.0f} {unit}"
    return f"{seconds:.0f} seconds"
