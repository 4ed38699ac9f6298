"""The preview's web server, in threads beside the frame loop."""

import logging
import socket
import threading
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from edgefer.edge.core.errors import OutputError
from edgefer.edge.outputs.preview.access import Access

MAX_CONNECTIONS = 64
MAX_REQUEST_BYTES = 1 << 16
MAX_UNSENT_BYTES = 1 << 20
IDLE_S = 20


class Server:
    def __init__(self, access: Access, app: Any) -> None:
        family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
        try:
            listener = socket.create_server(
                (access.host, access.port), family=family, dualstack_ipv6=access.host == "::"
            )
        except OSError as error:
            raise OutputError(
                f"the preview cannot listen on {access.host}:{access.port}: "
                + str(error.strerror).partition(" (")[0],
                hint="choose another --preview-address",
            ) from error
        self.port: int = listener.getsockname()[1]
        # It would warn whenever a request has to wait for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._connections: dict[int, Any] = {}
        self._server = create_server(
            app,
            self._connections,
            sockets=[listener],
            threads=2,
            connection_limit=MAX_CONNECTIONS,
            channel_timeout=IDLE_S,
            cleanup_interval=IDLE_S // 4,
            max_request_header_size=MAX_REQUEST_BYTES,
            max_request_body_size=MAX_REQUEST_BYTES,
            outbuf_high_watermark=MAX_UNSENT_BYTES,
            # Past this size, waitress would put an answer, and so a picture, into a file.
            outbuf_overflow=1 << 30,
            log_socket_errors=False,
            asyncore_use_poll=True,
        )
        self._thread = threading.Thread(target=self._server.run, name="preview", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._server.task_dispatcher.shutdown(timeout=1)
        # The sockets must be closed in the thread that polls them, which then ends.
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._connections))
        self._thread.join()
