"""Servers that tests start on the loopback address."""

import itertools
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2


@contextmanager
def stream_server(image, stall_after=None, recording=None):
    """An MJPEG camera, or a web server with one recording. Yields its host and port."""
    jpeg, closing = cv2.imencode(".jpg", image)[1].tobytes(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                self.send_recording() if recording else self.send_stream()

        def send_recording(self):
            content = recording.read_bytes()
            start = int(self.headers.get("Range", "=0-").partition("=")[2].partition("-")[0])
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", len(content) - start)
            self.end_headers()
            self.wfile.write(content[start:])

        def send_stream(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            for number in itertools.count():
                self.wfile.write(head + jpeg + b"\r\n")
                if closing.wait(60 if number == stall_after else 1 / 30):
                    return

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()
