"""The preview's web server.

The frame loop only leaves its latest frame here. Viewers ask for it, and it is drawn and encoded in
their threads: with no viewer nothing is done, and a slow one just asks less often.
"""

import base64
import json
import socket
import socketserver
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import cv2

from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.drawing import annotated
from edgefer.edge.outputs.output import Output
from edgefer.edge.outputs.preview.access import Access
from edgefer.edge.sources.source import Source, View

REFRESH_S = 1 / 15
MAX_CONNECTIONS = 32
PICTURE = View(size=(960, 960))
_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class PreviewOutput(Output):
    def __init__(self, access: Access, *, landmarks: bool) -> None:
        self.access = access
        self._landmarks = landmarks
        self._latest: tuple[Frame, Result, int, float] | None = None
        self._source: Source | None = None
        self._count = 0
        self._rendering = threading.Lock()
        self._rendered = b"{}"
        self._rendered_s = 0.0
        try:
            self._server = _Server(self)
        except OSError as error:
            raise OutputError(
                f"the preview cannot listen on {access.host}:{access.port}: {error.strerror}",
                hint="choose another --preview-address",
            ) from error
        self.link = access.link(self._server.server_address[1])
        threading.Thread(target=self._server.serve_forever, name="preview", daemon=True).start()

    def begin(self, source: Source) -> None:
        self._source = source

    def write(self, frame: Frame, result: Result) -> None:
        self._count += 1
        self._latest = frame, result, self._count, time.monotonic()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def state(self) -> bytes:
        """The latest frame and its results as JSON. All viewers share one rendering."""
        with self._rendering:
            now = time.monotonic()
            if self._latest and now - self._rendered_s >= REFRESH_S:
                frame, result, count, written_s = self._latest
                picture = PICTURE.apply(annotated(frame.image, result, landmarks=self._landmarks))
                jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 75))[1]
                state = result.to_dict() | {
                    "count": count,
                    "age_s": round(now - written_s, 2),
                    "dropped": self._source.dropped if self._source else 0,
                    "jpeg": base64.b64encode(jpeg.data).decode(),
                }
                self._rendered = json.dumps(state).encode()
                self._rendered_s = now
            return self._rendered


# HTTPServer is avoided because it looks up its own name on the network when it starts.
class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, preview: PreviewOutput) -> None:
        self.preview = preview
        self._free_slots = threading.Semaphore(MAX_CONNECTIONS)
        self.address_family = socket.AF_INET6 if ":" in preview.access.host else socket.AF_INET
        super().__init__((preview.access.host, preview.access.port), _Handler)

    def verify_request(self, *_: Any) -> bool:
        return self._free_slots.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        finally:
            self._free_slots.release()

    def handle_error(self, *_: Any) -> None:
        """Print nothing, since it is normal for a viewer to disconnect during an answer."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def do_GET(self) -> None:
        access = self.server.preview.access
        url = urlsplit(self.path)
        token = parse_qs(url.query).get("token", [""])[0]
        if not access.allows_host(self.headers.get("Host", "")):
            self._refuse(
                HTTPStatus.FORBIDDEN, "Open this page by the device's own name or address."
            )
        elif url.path in ("/", "/state") and not access.allows_token(token):
            self._refuse(HTTPStatus.UNAUTHORIZED, "Add ?token=... to the address.")
        elif url.path == "/state":
            self._answer(HTTPStatus.OK, "application/json", self.server.preview.state())
        elif url.path in _FILES:
            name, kind = _FILES[url.path]
            self._answer(HTTPStatus.OK, kind, Path(__file__).with_name(name).read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def log_message(self, *_: Any) -> None:
        """Log nothing, since the address of a request holds the token."""

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True
        self._answer(status, "text/plain", reason.encode())

    def _answer(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response_only(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(content))}
        for name, value in (own | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
