"""The report of `edgefer bench`, as tables for a terminal."""

from typing import Any

from rich.console import Console
from rich.table import Table

from edgefer.edge.core.text import printable
from edgefer.edge.device.health import describe_health
from edgefer.edge.outputs.tables import plain_table


def print_tables(report: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    board = "{name}, {machine}, {cores} cores; profile {profile}".format(**report["board"])
    console.print(board, style="bold")
    console.print(", ".join(map(" ".join, report["versions"].items())))
    if "trials" in report:
        console.print()
        console.print(_trials(report["trials"], report["tuned"]))
    for timing in report["models"]:
        mark = " (untrained)" if timing["untrained"] else ""
        console.print(f"\n{printable(timing['model'])}{mark}", style="bold")
        console.print(
            "{engine}, {precision}, {threads} thread(s); {size[0]}x{size[1]}, "
            "{faces_per_frame:g} faces a frame".format(**timing)
        )
        costs = [f"cold start {timing['cold_start_s']:.2f} s"]
        if timing["peak_mb"] is not None:
            costs.append(f"peak memory {timing['peak_mb']:.0f} MB")
        if "dropped" in timing:
            costs.append(f"{timing['dropped']} frames dropped")
        console.print(", ".join(costs))
        console.print(f"at the end: {describe_health(timing['after'])}")
        console.print(_latencies(timing))


def _latencies(timing: dict[str, Any]) -> Table:
    table = plain_table("ms", timing["frame_ms"])
    rows = {
        **{f"  {stage}, each call": times for stage, times in timing["stages"].items()},
        "frame": timing["frame_ms"],
        "frame, from its arrival": timing.get("arrival_ms"),
        f"sequence of {timing['sequence_frames']} frames, total": timing["total_ms"],
        "sequence, last frame to decision": timing["decision_ms"],
    }
    for title, times in rows.items():
        if times:
            table.add_row(title, *(f"{value:.2f}" for value in times.values()))
    return table


def _trials(trials: list[dict[str, Any]], winner: dict[str, Any]) -> Table:
    table = plain_table("engine", ["precision", "threads", "mean ms", "same labels", ""])
    for trial in trials:
        settings = [str(trial[key]) for key in winner]
        if "error" in trial:
            table.add_row(*settings, "", "", printable(trial["error"]))
        else:
            mark = "saved" if winner.items() <= trial.items() else ""
            table.add_row(*settings, f"{trial['mean_ms']:.2f}", f"{trial['agreement']:.0%}", mark)
    return table
