"""Ctrl-C and SIGTERM: stop at once, but never in the middle of writing a result."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Interrupted(BaseException):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


class _Handler:
    def __init__(self) -> None:
        self.holding = False
        self.pending: int | None = None

    def __call__(self, signal_number: int, _frame: FrameType | None) -> None:
        # A second signal gets through, in case the write is stuck on a full pipe.
        if not self.holding or self.pending:
            raise Interrupted(signal_number)
        self.pending = signal_number


_handler = _Handler()


def install() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        # `nohup` ignores SIGHUP for us, and that must stay so.
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            signal.signal(number, _handler)


@contextmanager
def held() -> Iterator[None]:
    """Delay an interrupt until the block ends."""
    _handler.holding = True
    try:
        yield
    finally:
        _handler.holding = False
    if _handler.pending:
        number = _handler.pending
        _handler.pending = None
        raise Interrupted(number)
