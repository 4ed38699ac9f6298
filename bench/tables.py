"""Timing and printing that the benchmarks share."""

import statistics
import time


def median_ms(function, *arguments, repeats=50):
    function(*arguments)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function(*arguments)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def with_interval(report):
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
