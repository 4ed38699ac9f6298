"""The run's health and its pause switch, over MQTT."""

import logging
import threading
import time

from paho.mqtt.client import MQTTMessage

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.outputs.controls import Controls
from edgefer.edge.outputs.mqtt.connection import Connection
from edgefer.edge.outputs.mqtt.home_assistant import REPEAT_S

log = logging.getLogger(__name__)

CHECK_S = 0.25


class StatusReporter(threading.Thread):
    """Publishes from its own thread, since the health matters most when no frames come."""

    def __init__(self, connection: Connection, controls: Controls) -> None:
        super().__init__(name="health", daemon=True)
        self._connection = connection
        self._controls = controls
        self._closing = threading.Event()
        self._due_s = 0.0
        self._sent_status: str | None = None

    def on_connect(self) -> None:
        self._due_s = 0.0
        self._connection.subscribe(f"{self._connection.topic}/pause/set", self._obey_pause)

    def run(self) -> None:
        while not self._closing.wait(CHECK_S):
            has_changed = self._controls.monitor.status != self._sent_status
            if has_changed or time.monotonic() >= self._due_s:
                self._send()

    def close(self) -> None:
        self._closing.set()
        self.join()
        self._send()

    def _send(self) -> None:
        connection = self._connection
        if not connection.is_up:
            return
        self._due_s = time.monotonic() + REPEAT_S
        report = self._controls.monitor.report()
        self._sent_status = report["status"]
        connection.publish(f"{connection.topic}/health", report)
        connection.publish(f"{connection.topic}/pause", report["status"] == "paused", retain=True)

    def _obey_pause(self, message: MQTTMessage) -> None:
        # A retained command is an old one, and would undo later changes at each connection.
        if message.retain:
            return
        command = bytes(message.payload).strip().upper()
        if command not in (b"ON", b"OFF"):
            log.warning("ignored a message to %s, which takes ON or OFF", message.topic)
            return
        try:
            self._controls.pause(command == b"ON")
        except EdgeferError as error:
            log.warning("%s", error)
