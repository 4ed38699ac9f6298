"""`edgefer service`."""

from pathlib import Path

import click

from edgefer.edge.cli import options, settings
from edgefer.edge.cli.messages import tell
from edgefer.edge.core.text import printable


@click.command()
@click.argument("action", type=click.Choice(["print", "install"]))
@click.option(
    "--config", type=options.PATH, metavar="FILE", help="Its settings (/etc/edgefer/config.toml)."
)
@click.option("--user", metavar="NAME", help="Who it runs as (you, also under sudo).")
@click.option(
    "--root", type=options.PATH, default="/", metavar="DIR", help="Install into this image."
)
@click.pass_context
def service(
    context: click.Context, action: str, config: Path | None, user: str | None, root: Path
) -> None:
    """Print or install the systemd unit that runs edgefer from boot."""
    from edgefer.edge.tools import service as unit

    if config and config.exists():
        settings.read_settings(config, context)
    config = config or unit.CONFIG
    account = unit.find_account(user)
    if action == "print":
        click.echo(unit.unit_text(config, account.name), nl=False)
        return
    for path in unit.install(config, account, root.absolute()):
        click.echo(printable(str(path)))
    tell(
        f"check {config}, then: sudo systemctl daemon-reload && sudo systemctl enable --now edgefer"
    )
