"""An evaluation for people: tables in the terminal, and the confusion matrix as a picture."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from edgefer.edge.files import write_atomically
from edgefer.edge.text import printable

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_SPLITS = {"subject": "{folds} folds by subject", "stratified": "{folds} stratified folds"}


def headline(report: dict[str, Any]) -> str:
    low, high = report["accuracy_interval"]
    return (
        f"accuracy {report['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), "
        f"mean recall {report['mean_recall']:.1%}"
    )


def print_report(report: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    # Narrower, Rich would cut digits off.
    console.width = max(console.width, 30 + 9 * len(report["guessed_labels"]))
    split = _SPLITS.get(report["split"], "no split").format(**report)
    title = f"{report['evaluated']} on {report['data']}: {report['samples']} samples, {split}"
    console.print(printable(title), soft_wrap=True)
    console.print(headline(report), style="bold")
    figures = _table("", ["samples", "precision", "recall", "F1", "specificity", "MCC"])
    for label, row in report["per_class"].items():
        samples, *shares = row.values()
        figures.add_row(printable(label), str(samples), *(f"{share:.3f}" for share in shares))
    confusion = _table("true \\ guessed", report["guessed_labels"])
    for label, counts in zip(report["labels"], report["confusion"], strict=True):
        confusion.add_row(printable(label), *(str(count or "·") for count in counts))
    for table in (figures, confusion):
        console.print()
        console.print(table)
    if report["unusable"]:
        console.print(f"\n{len(report['unusable'])} unusable samples count as misses.")
    for note in report["notes"]:
        console.print(f"\n{printable(note)}", soft_wrap=True)


def _table(corner: str, titles: list[str]) -> Table:
    columns = (Column(printable(title), justify="right", overflow="fold") for title in titles)
    return Table(corner, *columns, box=box.SIMPLE_HEAD, show_edge=False, padding=0)


def save_confusion_picture(report: dict[str, Any], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    counts = np.array(report["confusion"])
    shares = counts / counts.sum(axis=1, keepdims=True)
    rows, columns = counts.shape
    with matplotlib.rc_context({"text.parse_math": False}):  # a label may hold dollar signs
        figure = Figure((max(2.5 + 0.6 * columns, 6.5), 2.2 + 0.55 * rows), layout="constrained")
        axes = figure.add_subplot(xlabel="guessed", ylabel="true")
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(columns), report["guessed_labels"], rotation=40, ha="right")
        axes.set_yticks(range(rows), report["labels"])
        figure.suptitle(f"{printable(report['evaluated'])}\n{headline(report)}", fontsize=10)
        for row, column in np.argwhere(counts):
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=ink)
        figure.savefig(content := io.BytesIO(), format=path.suffix[1:].lower(), dpi=130)
    write_atomically(path, content.getvalue())
