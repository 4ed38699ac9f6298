"""The look of every table in the terminal."""

from collections.abc import Iterable

from rich import box
from rich.table import Column, Table

from edgefer.edge.core.text import printable


def plain_table(corner: str, titles: Iterable[str]) -> Table:
    columns = (Column(printable(title), justify="right") for title in titles)
    return Table(corner, *columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
