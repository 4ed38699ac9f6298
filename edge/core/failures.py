"""Counting the inputs that failed while the rest of the work goes on."""

import logging

log = logging.getLogger(__name__)


class Failures:
    """Logs each failure when it happens, and gives the exit status at the end."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, problem: object) -> None:
        log.error("%s", problem)
        self.count += 1

    @property
    def exit_status(self) -> int:
        return 1 if self.count else 0
