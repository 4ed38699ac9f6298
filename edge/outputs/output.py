"""What all outputs have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.files import file_identity
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.sources.source import Source

STANDARD_OUTPUT = "-"


class Output(ABC):
    def begin(self, source: Source) -> None:  # noqa: B027
        """Called before each source's first frame."""

    @abstractmethod
    def write(self, frame: Frame, result: Result) -> None: ...

    def interrupt(self) -> None:  # noqa: B027
        """Called when a live source has given no frame for a while."""

    @abstractmethod
    def close(self) -> None: ...


def refuse_overwrites(targets: Mapping[str, str], inputs: Iterable[Path]) -> None:
    """Refuse outputs, given as paths by option name, that would replace an input or each other."""
    owners = {file_identity(path): f"the input {path}" for path in inputs}
    for option, target in targets.items():
        if target == os.devnull:
            continue
        identity = target if target == STANDARD_OUTPUT else file_identity(Path(target))
        if identity in owners:
            raise UsageError(
                f"{option} {target} would overwrite {owners[identity]}", hint="name another"
            )
        owners[identity] = f"the output of {option}"
