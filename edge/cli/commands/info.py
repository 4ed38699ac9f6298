"""`edgefer info`."""

import json
from collections.abc import Iterator
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.core.text import printable


@click.command()
@click.argument("model", metavar="M")
@options.as_json
def info(model: str, as_json: bool) -> None:
    """Show a model's card: its labels, data, terms and measured figures.

    M is default, geometry, detector, landmarker, or an .efm file.
    """
    from edgefer.edge.artifact import artifact_path, load_artifact

    manifest = load_artifact(model).manifest()
    facts = {"model": model, "bytes": artifact_path(model).stat().st_size, **manifest}
    click.echo(json.dumps(facts) if as_json else "\n".join(map(printable, _outline(facts))))


def _outline(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    """Nested facts as indented lines, without the empty ones."""
    for key, value in facts.items():
        if isinstance(value, dict):
            if value:
                yield f"{indent}{key}:"
                yield from _outline(value, indent + "  ")
        elif value != []:
            text = ", ".join(map(str, value)) if isinstance(value, list) else value
            yield f"{indent}{key}: {text}"
