"""Servers that tests start on the loopback address."""

import base64
import getpass
import itertools
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
from paho.mqtt import client as paho
from support import wait_until

MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"


@contextmanager
def _serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class _QuietHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            self.answer()

    def log_message(self, *_): ...


@contextmanager
def stream_server(image, stall_after=None):
    """An MJPEG camera. Yields its host and port."""
    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
    closing = threading.Event()

    class Handler(_QuietHandler):
        def answer(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            for number in itertools.count():
                self.wfile.write(head + jpeg + b"\r\n")
                if closing.wait(60 if number == stall_after else 1 / 30):
                    return

    with _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as address:
        try:
            yield address
        finally:
            closing.set()


def file_server(folder, *, ranges=True, length=True, drop_at=1.0, requests=None):
    """A web server for a folder's files. As a context manager, it yields its host and port.

    It sends nothing beyond the fraction `drop_at` of a file, and adds each path to `requests`.
    """

    class Handler(_QuietHandler):
        def answer(self):
            if requests is not None:
                requests.append(self.path)
            path = folder / self.path.lstrip("/")
            if not path.is_file():
                self.send_error(404)
                return
            content = path.read_bytes()
            size = len(content)
            start = int(re.search(r"\d+", self.headers.get("Range", "0"))[0]) if ranges else 0
            self.send_response(206 if ranges else 200)
            if ranges:
                self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
            if length:
                self.send_header("Content-Length", size - start)
            self.end_headers()
            self.wfile.write(content[start : round(drop_at * size)])

    return _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler))


def rtsp_camera(h264, *, first_frame=0, fps=30):
    """A camera that plays raw H.264 over RTSP and TCP, in a loop that begins at `first_frame`.

    Each frame must be one slice, of less than 64 kB.
    """
    units = [unit.rstrip(b"\0") for unit in h264.split(b"\0\0\1")[1:]]
    slices = [unit for unit in units if unit[0] & 31 in (1, 5)]
    parameters = b",".join(base64.b64encode(unit) for unit in units[:2]).decode()
    description = (
        "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
        f"a=fmtp:96 packetization-mode=1;sprop-parameter-sets={parameters}\r\na=control:video\r\n"
    )
    answers = {
        "DESCRIBE": f"Content-Length: {len(description)}\r\n\r\n{description}",
        "SETUP": "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
    }

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                while lines := list(itertools.takewhile(bytes.strip, self.rfile)):
                    request = b"".join(lines).decode()
                    method = request.split()[0]
                    number = re.search(r"CSeq: (\d+)", request)[1]
                    answer = answers.get(method, "\r\n")
                    self.wfile.write(f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\n{answer}".encode())
                    if method == "PLAY":
                        self.play()

        def play(self):
            for number in itertools.count():
                header = struct.pack(">BBHII", 0x80, 0x80 | 96, number % 65536, number * 3000, 1)
                packet = header + slices[(first_frame + number) % len(slices)]
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                time.sleep(1 / fps)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    return _serving(server)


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
