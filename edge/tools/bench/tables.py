"""The report of `edgefer bench`, as tables for a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.table import Table

from edgefer.edge.core.text import printable
from edgefer.edge.device.health import describe_health
from edgefer.edge.outputs.tables import plain_table
from edgefer.edge.tools.bench.comparison import COLUMNS, Board, model_keys, short_number

UNLIMITED_WIDTH = 1000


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
            "{faces_per_frame:g} face(s) a frame".format(**timing)
        )
        costs = [f"cold start {timing['cold_start_s']:.2f} s"]
        if timing["peak_mb"] is not None:
            costs.append(f"peak memory {timing['peak_mb']:.0f} MB")
        costs.append(f"file {short_number(timing['bytes'] / 1e6)} MB")
        if "dropped" in timing:
            costs.append(f"{timing['dropped']} frames dropped")
        console.print(", ".join(costs))
        verdict = "keeps up" if timing["keeps_up"] else "does not keep up"
        mean_ms = short_number(timing["mean_frame_ms"])
        console.print(
            f"{mean_ms} ms a frame on average, which {verdict} with {report['fps']:g} fps"
        )
        console.print(f"at the end: {describe_health(timing['after'])}")
        console.print(_latencies(timing))


def print_comparison(boards: Sequence[Board]) -> None:
    """One table with a row for each model on each board."""
    # A narrow terminal may wrap the lines, but must not cut digits from the figures.
    console = Console(markup=False, highlight=False, emoji=False, width=UNLIMITED_WIDTH)
    numbers = [[str(number)] if len(boards) > 1 else [] for number in range(1, len(boards) + 1)]
    for number, board in zip(numbers, boards, strict=True):
        console.print(": ".join([*number, printable(board.name)]), style="bold")
        console.print(*map(printable, board.facts), sep="\n")
        console.print(f"to keep up with {board.fps:g} fps: {1000 / board.fps:.3g} ms a frame\n")
    table = plain_table("model", ["variant", *["board"] * (len(boards) > 1), *COLUMNS])
    for column in table.columns:
        column.header = str(column.header).replace(" ", "\n")
    notes = []
    for key in model_keys(boards):
        for number, board in zip(numbers, boards, strict=True):
            names = [*map(printable, key), *number]
            if isinstance(result := board.results.get(key), str):
                table.add_row(*names, "", "skipped")
                title = ", ".join(filter(None, [*key, *(f"board {n}" for n in number)]))
                notes.append(printable(f"skipped {title}: {result}"))
            elif result:
                table.add_row(*names, *result.cells())
    console.print(table)
    for note in notes:
        console.print(note)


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
