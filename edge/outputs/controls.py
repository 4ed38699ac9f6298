"""What the page and MQTT can see of a run, and change in it."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from edgefer.edge.outputs.metrics import Monitor
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.pipeline.triggers import Triggers


class Controls(Protocol):
    """Any thread may call the methods. A change that cannot be made raises an `EdgeferError`."""

    recognizer: Recognizer
    triggers: Triggers
    monitor: Monitor

    @property
    def commands(self) -> Mapping[str, Callable[..., None]]:
        """The page's commands by name. Each takes the keys of a request's JSON as arguments."""

    def describe(self) -> dict[str, Any]:
        """The present settings, and the progress of enrolment and of the benchmark."""

    def pause(self, paused: bool) -> None: ...
