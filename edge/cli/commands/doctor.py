"""`edgefer doctor`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from edgefer.edge.cli import options, settings
from edgefer.edge.core.text import printable


@click.command()
@options.camera
@click.option("--config", type=click.Path(path_type=Path), help="Check this settings file.")
@options.as_json
@click.pass_context
def doctor(context: click.Context, camera: str | None, config: Path | None, as_json: bool) -> int:
    """Check the board, the engines and the cameras, and say what to fix."""
    from edgefer.edge.tools.doctor import examine

    config = config or settings.default_config()
    findings = []
    for finding in examine(camera, config, lambda path: settings.read_settings(path, context)):
        findings.append(finding)
        if not as_json:
            mark = click.style("FIX", "red") if finding.fix else click.style("ok ", "green")
            click.echo(f"{mark} {finding.topic:<15} {printable(finding.detail)}")
            if finding.fix:
                click.echo(f"{'':<19} -> {printable(finding.fix)}")
    if as_json:
        click.echo(json.dumps([asdict(finding) for finding in findings]))
    return 1 if any(finding.fix for finding in findings) else 0
