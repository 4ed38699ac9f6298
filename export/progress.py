"""Work on all cores, with a progress bar where someone is watching."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from edgefer.edge.device.board import usable_cores

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item], title: str
) -> list[_Result]:
    """Threads suffice: decoders, engines and scikit-learn's solvers all release the interpreter."""
    pool = ThreadPoolExecutor(usable_cores())
    try:
        with threadpool_limits(1):
            results, console = pool.map(work, items), Console(stderr=True)
            hidden = not sys.stderr.isatty()
            return list(
                track(results, title, len(items), console=console, transient=True, disable=hidden)
            )
    finally:
        pool.shutdown(cancel_futures=True)
