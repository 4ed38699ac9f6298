"""Names, times and numbers as the page writes them."""

import html
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone

from edgefer.edge.core.text import printable

MAX_NAME = 200
MAX_SHARES = 12
MAX_MODELS = 5
NO_LABEL = "no label"


def shortened(name: object) -> str:
    """A user's text on one line. A long one loses its middle, since names differ at the ends."""
    # Joiners are not printable, but emoji and several scripts need them.
    line = "".join(c if c in "\u200c\u200d" else printable(c) for c in str(name))
    half = MAX_NAME // 2
    return line if len(line) <= MAX_NAME else f"{line[:half]}…{line[-half:]}"


def text(name: object) -> str:
    """A user's text as HTML. `bdi` keeps right-to-left text from reordering what surrounds it."""
    return f"<bdi>{html.escape(shortened(name))}</bdi>"


def label_names(labels: Iterable[str | None]) -> list[str]:
    return [NO_LABEL if label is None else shortened(label) for label in labels]


def clock(time_s: float, *, tenths: bool = True) -> str:
    """A moment of a recording, such as 1:02:03.4."""
    minutes, rest = divmod(round(10 * max(time_s, 0)), 600)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{start}:{rest / 10:04.1f}" if tenths else f"{start}:{rest // 10:02}"


def utc(unix_s: float) -> str:
    return f"{datetime.fromtimestamp(unix_s, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2f} s" if seconds < 0.1 else f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    parts = {"h": minutes // 60, "min": minutes % 60, "s": rest}
    return " ".join(f"{number} {unit}" for unit, number in parts.items() if number)


def percent(part: float, whole: float) -> str:
    share = part / whole if whole else 0
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def made_by(notes: Iterable[str]) -> str:
    known = [text(note) for note in notes if note]
    if len(known) > MAX_MODELS:
        known[MAX_MODELS:] = ["others"]
    return f"<p class=aside>Made by {'; then by '.join(known)}.</p>" if known else ""


def link(start_s: float, words: str = "", *, end_s: float | None = None) -> str:
    """A time that shows its moment, or its stretch, on the timeline when it is pressed."""
    end = "" if end_s is None else f" data-to={end_s:.2f}"
    return f"<a data-at={start_s:.3f}{end}>{words or clock(start_s)}</a>"


def longest_first(amounts: Mapping[int, float]) -> list[tuple[int, float]]:
    return sorted(amounts.items(), key=lambda item: -item[1])


class Labels:
    """Writes labels, which go by their numbers, with their colours."""

    def __init__(self, labels: Iterable[str | None]) -> None:
        self.names = [html.escape(name) for name in label_names(labels)]

    def tag(self, label: int) -> str:
        return f"<bdi class='label l{label}'>{self.names[label]}</bdi>"

    def bar(self, amounts: Mapping[int, float], whole: float = 0) -> str:
        """A bar that the labels fill in proportion. What is left of `whole` stays empty."""
        whole = whole or sum(amounts.values()) or 1
        parts = (
            f"<i class=l{label} style=width:{amount / whole:.1%}></i>"
            for label, amount in sorted(amounts.items())
        )
        return f"<div class=bar>{''.join(parts)}</div>"

    def shares(
        self, amounts: Mapping[int, float], *, most: int = MAX_SHARES, with_seconds: bool = False
    ) -> str:
        whole = sum(amounts.values())
        items = [
            f"<li>{self.tag(label)} <span class=amount>{percent(amount, whole)}"
            + (f" <small>{duration(amount)}</small></span>" if with_seconds else "</span>")
            for label, amount in longest_first(amounts)[:most]
        ]
        if len(amounts) > most:
            items.append(f"<li><small>and {count(len(amounts) - most, 'rarer label')}</small>")
        return f"<ul class=shares>{' '.join(items)}</ul>"
