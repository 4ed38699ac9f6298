"""What the preview's server answers, and to whom. See docs/preview.md."""

import inspect
import json
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

from bottle import Bottle, HTTPResponse, request

from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.outputs.controls import Controls
from edgefer.edge.outputs.metrics import prometheus_text
from edgefer.edge.outputs.preview.access import Access

PAGE = Path(__file__).with_name("page")
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def build_app(
    access: Access,
    controls: Controls,
    state: Callable[[], dict[str, Any]],
    on_view: Callable[[], None],
) -> Any:
    """The WSGI application. It calls `on_view` whenever somebody is shown the run."""
    files = {path.name: path for path in PAGE.iterdir() if path.suffix in _KINDS}

    def check_host() -> None:
        if not access.allows_host(request.get_header("Host", "")):
            raise _refusal(HTTPStatus.FORBIDDEN, "open this page by the device's name or address")

    def has_token() -> bool:
        return access.allows_token(_token_in_header()) or access.allows_token(_token_in_query())

    def may_view() -> bool:
        return access.is_open_to_view or has_token()

    def check_viewer() -> None:
        if not may_view():
            raise _wrong_token()
        on_view()

    def page() -> Any:
        # The page holds no data, and is sent with a refusal too. Only its script can see the part
        # of a token after a #, or ask for another token.
        return _file(files["index.html"], HTTPStatus.OK if may_view() else HTTPStatus.UNAUTHORIZED)

    def part_of_page(name: str) -> Any:
        if name not in files:
            raise _refusal(HTTPStatus.NOT_FOUND, "there is no such page")
        return _file(files[name])

    def current_state() -> Any:
        check_viewer()
        return _json(state() | {"may_change": has_token()})

    def health() -> Any:
        check_viewer()
        report = controls.monitor.report()
        is_well = report["status"] == "ok"
        return _json(report, HTTPStatus.OK if is_well else HTTPStatus.SERVICE_UNAVAILABLE)

    def metrics() -> Any:
        check_viewer()
        return _answer(prometheus_text(controls.monitor.report()), "text/plain; version=0.0.4")

    def change(name: str) -> Any:
        own_origin = request.get_header("Host", "")
        if request.get_header("Origin", own_origin).split("://")[-1] != own_origin:
            raise _refusal(HTTPStatus.FORBIDDEN, "another site cannot change anything here")
        # A browser lets no other site set this header, so a token in the address does not count.
        if not access.allows_token(_token_in_header()):
            raise _wrong_token()
        if name not in controls.commands:
            raise _refusal(HTTPStatus.NOT_FOUND, "there is no such command")
        command = controls.commands[name]
        try:
            command(**_arguments(command, request.body.read()))
        except EdgeferError as error:
            raise _refusal(HTTPStatus.BAD_REQUEST, str(error)) from None
        return _json(controls.describe())

    app = Bottle()
    app.add_hook("before_request", check_host)
    app.route("/", "GET", page)
    app.route("/state", "GET", current_state)
    app.route("/health", "GET", health)
    app.route("/metrics", "GET", metrics)
    app.route("/<name>", "GET", part_of_page)
    app.route("/control/<name>", "POST", change)
    return app


def _token_in_header() -> bytes:
    # WSGI gives each byte as one Latin-1 character.
    header: bytes = request.environ.get("HTTP_AUTHORIZATION", "").encode("latin-1")
    scheme, _, token = header.partition(b" ")
    return token if scheme.lower() == b"bearer" else b""


def _token_in_query() -> bytes:
    query: bytes = request.query_string.encode("latin-1")
    return query.partition(b"token=")[2]


def _arguments(command: Callable[..., None], body: bytes) -> dict[str, Any]:
    """The request's JSON, which must have the command's parameters, with their types."""
    types = {name: each.annotation for name, each in inspect.signature(command).parameters.items()}
    try:
        given: dict[str, Any] = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        raise UsageError("the request is not JSON") from None
    if not isinstance(given, dict) or {name: type(given[name]) for name in given} != types:
        wanted = ", ".join(f"{name} ({kind.__name__})" for name, kind in types.items())
        raise UsageError(f"this command takes {wanted or 'nothing'}")
    return given


def _answer(content: str | bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> Any:
    headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return HTTPResponse(content, status.value, headers)


def _file(path: Path, status: HTTPStatus = HTTPStatus.OK) -> Any:
    return _answer(path.read_bytes(), _KINDS[path.suffix], status)


def _json(content: object, status: HTTPStatus = HTTPStatus.OK) -> Any:
    return _answer(json.dumps(content), "application/json", status)


def _refusal(status: HTTPStatus, reason: str) -> Any:
    return _json({"error": reason}, status)


def _wrong_token() -> Any:
    return _refusal(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong")
