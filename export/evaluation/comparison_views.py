"""A comparison for people: one table, and accuracy against latency as a picture."""

from pathlib import Path
from typing import Any

from edgefer.edge.core.text import printable
from edgefer.edge.outputs.tables import plain_table
from edgefer.export.evaluation.views import LIVE_NOTE, figure_for, print_page, protocol

SIGNIFICANT = 0.05


def print_comparison(report: dict[str, Any]) -> None:
    rows = report["results"]
    labels = list(rows[0]["per_class"])
    has_live = rows[0]["live_accuracy"] is not None
    titles = ["accuracy", "95% interval", "p", *["live"] * has_live, "mean recall"]
    titles += [*labels, "ms", "KB", "parameters"]
    table = plain_table("", titles)
    for row in rows:
        low, high = row["accuracy_interval"]
        recalls = [row["mean_recall"], *(row["per_class"][label]["recall"] for label in labels)]
        table.add_row(
            printable(row["name"]),
            f"{row['accuracy']:.1%}",
            f"{low:.0%} to {high:.0%}",
            _p_value_cell(row["p_value"]),
            *([f"{row['live_accuracy']:.1%}"] if has_live else []),
            *(f"{recall:.0%}" for recall in recalls),
            f"{row['latency_ms']:.2f}",
            f"{row['bytes'] / 1000:,.0f}",
            f"{row['parameters']:,}",
        )
    notes = [
        "Under each label is its recall. ms is all work for a frame, on one core of this machine.",
        f"p is McNemar's test against the best; * marks a gap significant at {SIGNIFICANT}.",
        *[LIVE_NOTE] * has_live,
        *report["notes"],
        *(f"{row['name']}: {note}" for row in rows for note in row["notes"]),
        *(f"Skipped {name}: {reason}" for name, reason in report["skipped"].items()),
    ]
    print_page([protocol(report)], [table], notes)


def _p_value_cell(p_value: float | None) -> str:
    if p_value is None:
        return "best"
    return ("<0.001" if p_value < 0.001 else f"{p_value:.3f}") + "*" * (p_value < SIGNIFICANT)


def save_comparison_picture(report: dict[str, Any], path: Path) -> None:
    with figure_for(path, (8, 4.8), printable(protocol(report))) as figure:
        axes = figure.add_subplot(
            xlabel="ms a frame, on one core", ylabel="% right, with its 95% interval"
        )
        for number, row in enumerate(report["results"]):
            accuracy, (low, high) = 100 * row["accuracy"], row["accuracy_interval"]
            errors = [[max(accuracy - 100 * low, 0)], [max(100 * high - accuracy, 0)]]
            # matplotlib leaves a label that starts with an underscore out of the legend.
            name, marker = f" {printable(row['name'])}", "osD^v"[number % 5]
            latency_ms = row["latency_ms"]
            bar = axes.errorbar(latency_ms, accuracy, errors, fmt=marker, capsize=3, label=name)
            if row["live_accuracy"] is not None:
                live = 100 * row["live_accuracy"]
                axes.plot(latency_ms, live, marker, ms=10, mfc="none", color=bar[0].get_color())
                axes.set_title("A hollow marker is the live accuracy.", fontsize=9)
        times_ms = [row["latency_ms"] for row in report["results"]]
        if max(times_ms) > 20 * min(times_ms):
            axes.set_xscale("log")
        else:
            axes.set_xlim(0, 1.1 * max(times_ms))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right center", frameon=False)
