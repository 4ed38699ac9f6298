"""The start of a page that has nothing to fetch. `report` and `bench` share it."""

import base64
import hashlib
import html
from collections.abc import Iterator
from importlib.resources import files

from edgefer.edge.tools.report.wording import shortened


def resource(name: str, package: str = __package__) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def head(title: str, style: str, script: str = "") -> Iterator[str]:
    """The browser loads nothing, and runs no script but this one, which the caller adds."""
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    if script:
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
    yield '<!doctype html><html lang="en"><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{html.escape(shortened(title))}</title>"
    yield f"<style>{resource('base.css')}{style}</style>"
