"""Keeping PyTorch's exporter apart from the folds that train on other threads.

While it traces a network, the exporter patches `torch.nn.Module` for the whole process.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_turn = threading.Condition()
_running = 0


@contextmanager
def running_networks() -> Iterator[None]:
    """For code that builds, trains or calls a network. Any number of threads may be inside."""
    global _running
    with _turn:
        _running += 1
    try:
        yield
    finally:
        with _turn:
            _running -= 1
            _turn.notify_all()


@contextmanager
def exporting() -> Iterator[None]:
    """Wait until no thread is in `running_networks`, and keep them all out."""
    with _turn:
        _turn.wait_for(lambda: not _running)
        yield
