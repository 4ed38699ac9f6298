"""Results as plain lines for people."""

from collections.abc import Callable

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Face, Result
from edgefer.edge.core.text import printable
from edgefer.edge.outputs.lines import LineFile, LineOutput
from edgefer.edge.outputs.output import STANDARD_OUTPUT
from edgefer.edge.sources.source import Source


class ChangesOutput(LineOutput):
    """A plain line for each photo, and for each frame in which the labels change."""

    def __init__(self, print_line: Callable[[str], None] | None) -> None:
        super().__init__(LineFile(STANDARD_OUTPUT))
        self._print_line = print_line

    def begin(self, source: Source) -> None:
        self._shown: list[tuple[int, str | None]] | None = None

    def write(self, frame: Frame, result: Result) -> None:
        labels = [(face.id, face.label) for face in result.faces]
        if labels == self._shown and not frame.is_photo:
            return
        self._shown = labels
        when = "" if frame.is_photo else f" {frame.time_s:7.2f} s"
        faces = ", ".join(map(caption, result.faces)) or "no face"
        line = printable(f"{frame.source}{when}  {faces}")
        if self._print_line:
            self._print_line(line)
        else:
            self._file.write(f"{line}\n")


def caption(face: Face) -> str:
    verdict = f"{face.label} {face.confidence:.0%}" if face.label else "no label"
    timing = f" in {face.stretch.decision_ms:.2f} ms" if face.stretch else ""
    return f"face {face.id} {verdict}{timing}"
