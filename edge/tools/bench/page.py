"""The reports of one or more boards as one HTML page, with no script and nothing to fetch."""

import html
import itertools
import math
from collections.abc import Iterator, Sequence

from edgefer.edge.tools.bench.comparison import COLUMNS, Board, Figures, model_keys, short_number
from edgefer.edge.tools.report.document import head, resource
from edgefer.edge.tools.report.wording import text

TITLE = "Latency of edgefer's models"
_MEANINGS = {
    "total ms": "All work from a clip's decoded frames to its label, finding the face included.",
    "decision ms": "From the arrival of the clip's last frame to the label.",
    "frame ms": "The mean for one frame of live video, without decoding.",
    "peak MB": "The largest resident size of the whole process.",
    "keeps up": "Whether the mean frame is done before the camera's next one comes.",
}


def render(boards: Sequence[Board]) -> str:
    return "\n".join(_parts(boards))


def _parts(boards: Sequence[Board]) -> Iterator[str]:
    yield from head(TITLE, resource("page.css", __package__))
    yield f"<header><h1>{TITLE}</h1><p class=aside>Measured by <code>edgefer bench</code>."
    yield "A recipe has its real size and made-up weights, so this says nothing of accuracy."
    yield "Its <i>paper</i> variant follows the paper, and its <i>default</i> is edgefer's own.</p>"
    yield "</header><section class=boards>"
    for number, board in enumerate(boards):
        yield f"<div><h2>{_board_tag(number, boards)} {text(board.name)}</h2>"
        yield f"<p>{_verdict(board)}</p>"
        yield f"<p class=aside>{'<br>'.join(map(text, board.facts))}</p></div>"
    yield "</section><section><p class=key><span><i class=dot></i> default</span>"
    yield "<span><i class='dot paper'></i> paper</span></p><div class=plots>"
    budgets = {1000 / board.fps: f"{board.fps:g} fps" for board in boards}
    yield from _Plot(boards, "total_ms", {}).parts(
        "A sequence, from frames to label", "The table gives each sequence's length."
    )
    yield from _Plot(boards, "frame_ms", budgets).parts(
        "A frame of live video", "Left of the dashed line, it keeps up."
    )
    yield "</div></section><section><h2>All figures</h2>"
    yield from _table(boards)
    yield "<ul class=aside>"
    yield from (f"<li><b>{name}</b>: {meaning}" for name, meaning in _MEANINGS.items())
    yield "</ul></section></html>"


def _board_tag(number: int, boards: Sequence[Board]) -> str:
    return f"<b class='board b{number}'>{number + 1}</b>" if len(boards) > 1 else ""


def _verdict(board: Board) -> str:
    timed = [result for result in board.results.values() if isinstance(result, Figures)]
    verdict = f"Keeping up with {board.fps:g} fps: {sum(each.keeps_up for each in timed)}"
    skipped = len(board.results) - len(timed)
    return f"{verdict} of {len(timed)} models." + f" Skipped: {skipped}." * bool(skipped)


class _Plot:
    """One figure on a logarithmic axis: a row for each name, and in it a lane for each board.

    Args:
        marks: Captions by the time at which a dashed line is drawn.
    """

    def __init__(self, boards: Sequence[Board], figure: str, marks: dict[float, str]) -> None:
        self._boards = boards
        self._marks = marks
        self._lanes: dict[str, list[list[tuple[float, str]]]] = {}
        for name, variant in model_keys(boards):
            lanes = self._lanes.setdefault(name, [[] for _ in boards])
            for lane, board in zip(lanes, boards, strict=True):
                if isinstance(result := board.results.get((name, variant)), Figures):
                    lane.append((getattr(result, figure), variant))
        times = [ms for lanes in self._lanes.values() for lane in lanes for ms, _ in lane]
        times = [*times, *marks] or [1.0]
        self._low = math.log10(min(times)) - 0.01
        self._high = math.log10(max(times)) + 0.01

    def parts(self, title: str, note: str) -> Iterator[str]:
        powers = range(math.ceil(self._low), math.floor(self._high) + 1)
        ticks = {10.0**power: f"{10**power:,}" for power in powers}
        yield f"<figure><h2>{title}</h2><p class=aside>Milliseconds, log scale. {note}</p>"
        yield "<div class=plot><div class=rules>"
        yield from (
            f"<span style=left:{self._x(ms)}>{caption}</span>" for ms, caption in ticks.items()
        )
        for ms, caption in self._marks.items():
            yield f"<span class=mark style=left:{self._x(ms)}>{caption}</span>"
        yield "</div>"
        for name, lanes in self._lanes.items():
            yield f"<div class=row><span>{text(name)}</span><div>"
            for number, lane in enumerate(lanes):
                yield f"<svg class=b{number}>{''.join(self._lane(sorted(lane)))}</svg>"
            yield "</div></div>"
        yield "</div></figure>"

    def _lane(self, points: list[tuple[float, str]]) -> Iterator[str]:
        if not points:
            return
        first, last = points[0][0], points[-1][0]
        yield f'<line x1="{self._x(first)}" x2="{self._x(last)}" y1="50%" y2="50%"/>'
        for ms, variant in points:
            look = 'class="paper" r="5.5"' if variant == "paper" else 'r="4"'
            yield f'<circle {look} cx="{self._x(ms)}" cy="50%"/>'
        for ms, side in ((last, 'dx="9"'), (first, 'dx="-9" text-anchor="end"'))[: len(points)]:
            yield f'<text x="{self._x(ms)}" y="50%" {side}>{html.escape(short_number(ms))}</text>'

    def _x(self, time_ms: float) -> str:
        return f"{(math.log10(time_ms) - self._low) / (self._high - self._low):.1%}"


def _table(boards: Sequence[Board]) -> Iterator[str]:
    yield "<div class=wide tabindex=0><table><thead><tr><th>model"
    yield "".join(f"<th>{title}" for title in COLUMNS) + "</thead>"
    for _, keys in itertools.groupby(model_keys(boards), lambda key: key[0]):
        yield "<tbody>"
        for (name, variant), (number, board) in itertools.product(keys, enumerate(boards)):
            if (result := board.results.get((name, variant))) is None:
                continue
            yield f"<tr><th>{_board_tag(number, boards)} {text(name)}"
            yield f"<small>{text(variant)}</small>"
            if isinstance(result, str):
                yield f"<td class=skipped colspan={len(COLUMNS)}>skipped: {text(result)}"
            else:
                *numbers, verdict = result.cells()
                yield "".join(f"<td>{text(cell)}" for cell in numbers)
                yield f"<td class={verdict}>{verdict}"
    yield "</table></div>"
