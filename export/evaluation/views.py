"""An evaluation for people: tables in the terminal, and the confusion matrix as a picture."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from edgefer.edge.core.files import write_atomically
from edgefer.edge.core.text import printable
from edgefer.edge.outputs.tables import plain_table

LIVE_NOTE = "Live accuracy counts the label that `run` shows most in a clip's second half."


def protocol(report: dict[str, Any]) -> str:
    count = "one hold-out" if report.get("folds") == 1 else f"{report.get('folds')} folds"
    splits = {"subject": f"{count} by subject", "stratified": f"{count}, stratified"}
    split = {**splits, "none": "no split"}.get(report["split"], f"its own part {report['split']}")
    return f"{report['data']}: {report['samples']} samples, {split}"


def headline(report: dict[str, Any]) -> str:
    low, high = report["accuracy_interval"]
    return (
        f"accuracy {report['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), "
        f"mean recall {report['mean_recall']:.1%}"
    )


def _live_headline(report: dict[str, Any]) -> list[str]:
    """One line, or none if no clip was played."""
    if report["live_accuracy"] is None:
        return []
    low, high = report["live_accuracy_interval"]
    return [f"live accuracy {report['live_accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})"]


def _heading(report: dict[str, Any]) -> list[str]:
    title = f"{report['evaluated']} on {protocol(report)}"
    return [title, headline(report), *_live_headline(report)]


def print_report(report: dict[str, Any]) -> None:
    tables = [_figures("", report["per_class"])]
    if report.get("pairs"):
        tables.append(_figures("each head alone", report["pairs"]))
    tables.append(confusion := plain_table("true \\ guessed", report["guessed_labels"]))
    for label, counts in zip(report["labels"], report["confusion"], strict=True):
        confusion.add_row(printable(label), *(str(count or "·") for count in counts))
    unusable = len(report["unusable"])
    notes = [f"{unusable} unusable samples count as misses."] * bool(unusable) + report["notes"]
    if report["live_accuracy"] is not None:
        notes.append(LIVE_NOTE)
    print_page(_heading(report), tables, notes)


def print_page(heading: Iterable[str], tables: Iterable[Table], notes: Sequence[str]) -> None:
    # In a narrow terminal, Rich would cut digits off.
    console = Console(markup=False, highlight=False, emoji=False, width=10_000)
    for line in heading:
        console.print(printable(line), style="bold")
    for table in tables:
        console.print()
        console.print(table)
    if notes:
        console.print("\n" + "\n".join(map(printable, notes)))


def _figures(corner: str, rows: dict[str, dict[str, float]]) -> Table:
    names = next(iter(rows.values()))
    table = plain_table(corner, [name.upper() if name in ("f1", "mcc") else name for name in names])
    for label, row in rows.items():
        count, *shares = row.values()
        table.add_row(printable(label), str(count), *(f"{share:.3f}" for share in shares))
    return table


@contextmanager
def figure_for(path: Path, inches: tuple[float, float], title: str) -> Iterator[Any]:
    """A matplotlib figure, saved when the block ends."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False}):  # A label may hold dollar signs.
        figure = Figure(inches, layout="constrained")
        figure.suptitle(title, fontsize=10, wrap=True)
        yield figure
        figure.savefig(content := io.BytesIO(), format=path.suffix[1:].lower(), dpi=130)
    write_atomically(path, content.getvalue())


def save_confusion_picture(report: dict[str, Any], path: Path) -> None:
    counts = np.array(report["confusion"])
    shares = counts / counts.sum(axis=1, keepdims=True)
    rows, columns = counts.shape
    inches = max(2.5 + 0.6 * columns, 6.5), 2.4 + 0.55 * rows
    with figure_for(path, inches, "\n".join(map(printable, _heading(report)))) as figure:
        axes = figure.add_subplot(xlabel="guessed", ylabel="true")
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(columns), report["guessed_labels"], rotation=40, ha="right")
        axes.set_yticks(range(rows), report["labels"])
        for row, column in np.argwhere(counts):
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=ink)
