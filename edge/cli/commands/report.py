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
    """Make one page of a recording: each face's timeline, shares and changes, then totals.

    RUN.jsonl is what `edgefer run --jsonl` wrote. Its older segments, RUN.jsonl.1 and so on, are
    read too, unless you name some of them.
    """
    from edgefer.edge.outputs.output import refuse_overwrites
    from edgefer.edge.tools.report.history import read_run
    from edgefer.edge.tools.report.page import render
    from edgefer.edge.tools.report.segments import with_segments

    check_target(output, [".html", ".htm"])
    paths = with_segments(runs)
    refuse_overwrites({"-o": str(output)}, paths)
    run = read_run(paths)
    if run.damaged_lines:
        tell(f"left out {run.damaged_lines} cut or damaged line(s)")
    write_atomically(output, render(run, paths[-1].name).encode())
    click.echo(printable(str(output)))
