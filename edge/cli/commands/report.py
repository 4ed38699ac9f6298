"""`edgefer report`."""

from pathlib import Path

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import tell
from edgefer.edge.core.files import check_target, write_atomically
from edgefer.edge.core.text import printable


@click.command()
@click.argument("runs", metavar="RUN.jsonl...", type=options.PATH, nargs=-1, required=True)
@options.output("FILE.html", "The page.")
def report(runs: tuple[Path, ...], output: Path) -> None:
    """Make one page of a recording: a timeline that zooms, totals, faces and changes.

    RUN.jsonl is what `edgefer run --jsonl` wrote. Its older segments, RUN.jsonl.1 and so on, are
    read too, unless you name some of them.
    """
    from edgefer.edge.outputs.output import refuse_overwrites
    from edgefer.edge.tools.report.history import read_run
    from edgefer.edge.tools.report.page import render
    from edgefer.edge.tools.report.segments import split_segment, with_segments

    check_target(output, [".html", ".htm"])
    paths = with_segments(runs)
    refuse_overwrites({"-o": str(output)}, paths)
    run = read_run(paths)
    for path in run.empty_files:
        tell(f"passed over {path}, which is empty")
    if run.damaged_lines:
        tell(f"left out {run.damaged_lines} cut or damaged line(s)")
    title = ", ".join(dict.fromkeys(split_segment(path)[0].name for path in paths))
    write_atomically(output, render(run, title).encode())
    click.echo(printable(str(output)))
