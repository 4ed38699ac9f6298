"""`edgefer doctor`."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgefer.edge.cli import options, settings
from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.text import printable

if TYPE_CHECKING:
    from edgefer.edge.tools.doctor import Finding


@click.command()
@options.camera
@click.option("--config", type=click.Path(path_type=Path), help="Check this settings file.")
@options.as_json
def doctor(camera: str | None, config: Path | None, as_json: bool) -> int:
    """Check the board, the engines and the cameras, and say what to fix."""
    findings = []
    for finding in _examine(camera, config):
        findings.append(finding)
        if not as_json:
            mark = click.style("FIX", "red") if finding.fix else click.style("ok ", "green")
            click.echo(f"{mark} {finding.topic:<15} {printable(finding.detail)}")
            if finding.fix:
                click.echo(f"{'':<19} -> {printable(finding.fix)}")
    if as_json:
        click.echo(json.dumps([asdict(finding) for finding in findings]))
    return 1 if any(finding.fix for finding in findings) else 0


def _examine(camera: str | None, config: Path | None) -> Iterator["Finding"]:
    from edgefer.edge.tools import doctor as checks

    configured: dict[str, Any] = {}

    def check_settings() -> Iterator[checks.Finding]:
        path = config or settings.default_config()
        if path:
            configured.update(settings.read_settings(path, click.get_current_context()))
        yield checks.Finding(
            "settings", f"{path} is in order" if path else "no file; it is optional"
        )

    examinations: dict[str, Callable[[], Iterable[checks.Finding]]] = {
        "board": checks.check_board,
        "settings": check_settings,
        "models": checks.check_models,
        "engines": lambda: checks.check_engines(config),
        "kernels": checks.check_kernels,
        "cameras": lambda: checks.check_cameras(camera or configured.get("camera")),
        "health": checks.check_health,
    }
    for topic, examine in examinations.items():
        try:
            yield from examine()
        except EdgeferError as error:
            cause, _, advice = str(error).partition("; ")
            yield checks.Finding(topic, cause, advice or "correct that, and run this again")
