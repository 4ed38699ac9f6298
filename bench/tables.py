"""Timing and printing that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time

import cv2

from edgefer.edge.cli.process import keep_freed_memory


def median_ms(function, *arguments, repeats=50):
    """The median time of a call, after one call to warm up."""
    function(*arguments)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function(*arguments)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def with_interval(report):
    """An evaluation's accuracy in %, with its 95% interval."""
    low, high = report["accuracy_interval"]
    return f"{100 * report['accuracy']:.1f} ({100 * low:.0f} to {100 * high:.0f})"


def print_table(title, rows):
    """A Markdown table from {row name: {column: value}}."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(_cell(row.get(column, '')) for column in columns)} |")
    print(flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"


def print_races(title, races):
    """A table from tuples of (our name, our ms, the baseline's name, its ms)."""
    rows = {
        name: {"ms": ms, "Baseline": baseline, "Its ms": its_ms, "Time ratio": its_ms / ms}
        for name, ms, baseline, its_ms in races
    }
    print_table(title, rows)


def on_one_core():
    """Use one core. Freed memory is kept, or page faults would slow the NumPy baselines most."""
    keep_freed_memory()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def command_cost(*arguments, **options):
    """The seconds and the peak MB of one `edgefer` command."""
    return program_cost("from edgefer.edge.cli.main import main; main()", *arguments, **options)


def program_cost(program, *arguments, cores=None, **options):
    """The seconds and the peak MB of some Python code, in a process of its own."""
    # The system's own figure for a child would count this process's memory too.
    start = (
        "import atexit; from edgefer.edge.device.board import peak_memory_mb as peak; "
        f"atexit.register(lambda: print(peak()))\n{program}"
    )
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    started = time.perf_counter()
    finished = subprocess.run(
        [*pinned, sys.executable, "-c", start, *map(str, arguments)], capture_output=True, **options
    )
    if finished.returncode:
        sys.exit(f"{arguments} failed: {finished.stderr.decode()}")
    return time.perf_counter() - started, float(finished.stdout.splitlines()[-1])
