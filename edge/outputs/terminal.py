"""Results for a person at a terminal."""

import time

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Face, Result
from edgefer.edge.core.text import printable
from edgefer.edge.outputs.changes import caption
from edgefer.edge.outputs.output import Output
from edgefer.edge.sources.source import Source

REDRAW_S = 0.12
IDLE_REDRAW_S = 0.5
BAR_WIDTH = 20
FACE_WIDTH = 42
MAX_BARS = 10


class LiveView(Output):
    """Score bars, frame rate, latency and progress, redrawn in place on standard error."""

    def __init__(self) -> None:
        self._live = Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)
        self._pending: list[str] = []
        self._latest: Result | None = None
        self._live.start()

    def begin(self, source: Source) -> None:
        self._source = source
        self._done = 0
        self._drawn = 0
        self._drawn_s = time.monotonic()
        self._fps = 0.0
        self._latency_ms = 0.0
        self._busy_ms = 0.0

    def write(self, frame: Frame, result: Result) -> None:
        self._done += 1
        self._busy_ms += result.latency_ms
        self._latest = result
        if time.monotonic() - self._drawn_s > (REDRAW_S if result.faces else IDLE_REDRAW_S):
            self._draw(result)

    def print_above(self, line: str) -> None:
        self._pending.append(line)

    def close(self) -> None:
        if self._latest:
            self._draw(self._latest)
        self._live.stop()

    def _draw(self, result: Result) -> None:
        now = time.monotonic()
        count = self._done - self._drawn
        if count:
            share = 0.25 if self._drawn else 1.0
            self._fps += share * (count / (now - self._drawn_s) - self._fps)
            self._latency_ms += share * (self._busy_ms / count - self._latency_ms)
        self._drawn_s = now
        self._drawn = self._done
        self._busy_ms = 0.0
        room = max(self._live.console.width // FACE_WIDTH, 1)
        faces = Table.grid(padding=(0, 3))
        faces.add_row(*map(_bars, result.faces[:room]))
        others = ", ".join(map(caption, result.faces[room:])) if result.faces else "no face"
        self._live.update(Group(faces, Text(printable(others), "dim"), self._status()))
        if self._pending:
            self._live.console.print(Text("\n".join(self._pending)))
            self._pending.clear()
        self._live.refresh()

    def _status(self) -> RenderableType:
        source = self._source
        row = Table.grid(padding=(0, 2))
        cells: list[RenderableType] = [Text(printable(source.name), "bold")]
        if source.length:
            cells.append(ProgressBar(source.length, self._done, width=BAR_WIDTH))
            cells.append(f"{self._done}/{max(source.length, self._done)}")
        cells += [f"{self._fps:.0f} fps", f"{self._latency_ms:.1f} ms a frame"]
        if source.is_live:
            cells.append(f"{source.dropped} dropped")
        row.add_row(*cells)
        return row


def _bars(face: Face) -> Text:
    text = Text(printable(caption(face)), no_wrap=True)
    text.stylize("bold")
    shown = sorted(face.scores, key=face.scores.__getitem__)[-MAX_BARS:]
    for label, score in face.scores.items():
        if label in shown:
            filled = round(score * BAR_WIDTH)
            text.append(f"\n{printable(label)[:12]:<12} ")
            text.append("━" * filled, "green" if label == face.label else "cyan")
            text.append(f"{' ' * (BAR_WIDTH - filled)} {score:4.0%}")
    return text
