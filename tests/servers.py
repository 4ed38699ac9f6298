"""Servers that tests start on the loopback address."""

import getpass
import itertools
import shutil
import socket
import subprocess
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
from paho.mqtt import client as paho
from support import wait_until

MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"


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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mosquitto:
    """A real broker. It keeps subscriptions over a restart, so that a listener misses nothing."""

    def __init__(self, folder, *settings):
        self.port, self._config = free_port(), folder / "mosquitto.conf"
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", *settings]
        self._config.write_text(
            "\n".join([*lines, "persistence true", f"persistence_location {folder}/\n"])
        )

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        wait_until(self._listens)
        return self

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


@contextmanager
def listening(port, prepare=lambda client: None):
    """Yields the payloads of all messages so far, by topic."""
    messages, subscribed = defaultdict(list), threading.Event()
    client = paho.Client(paho.CallbackAPIVersion.VERSION2, "listener", clean_session=False)
    client.on_connect = lambda *_: client.subscribe("#", qos=1)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _, __, message: messages[message.topic].append(
        message.payload.decode()
    )
    prepare(client)
    client.connect("localhost", port)
    client.loop_start()
    try:
        assert subscribed.wait(10)
        yield messages
    finally:
        client.disconnect()
        client.loop_stop()
