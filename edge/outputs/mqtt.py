"""Events, triggers and health to an MQTT broker, and pausing from it. See docs/events.md."""

import json
import logging
import ssl
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from edgefer.edge.core.errors import EdgeferError, OutputError, UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.broker import Broker
from edgefer.edge.outputs.controls import Controls
from edgefer.edge.outputs.events import EventOutput, event_record
from edgefer.edge.outputs.home_assistant import REPEAT_S, Discovery
from edgefer.edge.pipeline.events import Event
from edgefer.edge.pipeline.rules import Rule, parse_rules, ready_made
from edgefer.edge.pipeline.triggers import Triggers

log = logging.getLogger(__name__)

MAX_WAITING = 1000
MAX_IN_FLIGHT = 20
KEEP_ALIVE_S = 20
STATUS_CHECK_S = 0.25
CLOSE_WAIT_S = 4.0


class MqttOutput(EventOutput):
    """Publishes from a thread of its own, so a slow or absent broker never delays a frame."""

    def __init__(
        self, broker: Broker, device: str, authority_file: str | None, controls: Controls
    ) -> None:
        super().__init__()
        self._broker = broker
        self._device = device
        self._topic = f"{broker.prefix}/{device}"
        self._waiting: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING)
        self._in_flight: deque[paho.MQTTMessageInfo] = deque()
        self._state_due_s = 0.0
        self._lost = 0
        self._problem: str | None = None
        self._controls = controls
        self._discovery = Discovery(device, self._topic)
        self._ready_made = Triggers({})
        self._followed: tuple[object, Mapping[str, Rule]] | None = None
        self._trigger_names: list[str] = []
        self._sent_holding: set[str] = set()
        self._triggers_due_s = 0.0
        self._health_due_s = 0.0
        self._closing = threading.Event()
        self._health_thread = threading.Thread(
            target=self._watch_health, name="health", daemon=True
        )
        client = self._client = paho.Client(CallbackAPIVersion.VERSION2, f"edgefer-{device}")
        client.on_connect = self._connected
        client.on_message = self._received
        client.on_disconnect = self._disconnected
        # paho does not pass the error to this callback, but calls it from its `except` block.
        client.on_connect_fail = lambda *_: self._warn_once(
            f"cannot be reached ({sys.exc_info()[1]})"
        )
        client.connect_timeout = 3
        client.reconnect_delay_set(1, 15)
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.secure:
            client.tls_set_context(_tls_context(authority_file))
        elif authority_file:
            raise UsageError("--mqtt-ca needs an mqtts:// address", hint="mqtt:// is not encrypted")
        self._follow_rules()
        client.connect_async(broker.host, broker.port, KEEP_ALIVE_S)
        client.loop_start()
        self._health_thread.start()

    def write(self, frame: Frame, result: Result) -> None:
        self._follow_rules()
        self._ready_made.mark(result, is_photo=frame.is_photo)
        super().write(frame, result)

    def interrupt(self) -> None:
        self._ready_made.reset()
        super().interrupt()

    def close(self) -> None:
        self._closing.set()
        self._health_thread.join()
        super().close()
        deadline = time.monotonic() + CLOSE_WAIT_S
        while (self._waiting or self._in_flight) and time.monotonic() < deadline:
            time.sleep(0.01)
            self._report([])
        if self._client.is_connected():
            self._send_health()
            self._publish("availability", "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()
        if undelivered := self._lost + len(self._waiting) + len(self._in_flight):
            raise OutputError(f"{self._broker} did not get {undelivered} events")

    def _report(self, events: list[Event]) -> None:
        if events:
            self._lost += max(len(self._waiting) + len(events) - MAX_WAITING, 0)
            self._waiting.extend({"device": self._device, **event_record(e)} for e in events)
            self._state_due_s = 0.0
        if not self._client.is_connected():
            return
        # paho's own queue has no limit, so it gets only a few events at a time. The rest wait here.
        while self._in_flight and _is_done(self._in_flight[0]):
            self._in_flight.popleft()
        while self._waiting and len(self._in_flight) < MAX_IN_FLIGHT:
            self._in_flight.append(self._publish("events", self._waiting.popleft(), qos=1))
        if len(self._in_flight) < MAX_IN_FLIGHT:
            self._send_state()

    def _follow_rules(self) -> None:
        """Keep the binary sensors in step with the rules and the model, which the page changes."""
        recognizer = self._controls.recognizer
        rules = self._controls.triggers.rules
        if self._followed == (recognizer.model, rules):
            return
        self._followed = recognizer.model, rules
        offered = ready_made(recognizer.labels)
        texts = {name: text for name, text in offered.items() if name not in rules}
        self._ready_made.rules = parse_rules(texts, recognizer.labels)
        self._trigger_names = [*texts, *rules]
        if self._client.is_connected():
            self._announce()

    def _send_state(self) -> None:
        """Publish the triggers and the faces' state, if they changed or are due again.

        This runs in the frame loop, so the sensors expire while the camera gives no frames.
        """
        now = time.monotonic()
        holding = self._ready_made.holding | self._controls.triggers.holding
        repeats = now >= self._triggers_due_s
        if repeats:
            self._triggers_due_s = now + REPEAT_S
        for name in self._trigger_names:
            if repeats or (name in holding) != (name in self._sent_holding):
                self._publish(f"trigger/{name}", _on_or_off(name in holding))
        self._sent_holding = holding
        if now >= self._state_due_s:
            self._state_due_s = now + REPEAT_S
            faces = self._tracker.faces
            largest = max(faces, key=lambda face: face.box[2] * face.box[3], default=None)
            self._publish("state", {"faces": len(faces), "label": largest and largest.label})

    def _watch_health(self) -> None:
        """Publish the health from its own thread, since it matters most when no frames come."""
        monitor = self._controls.monitor
        sent_status = None
        while not self._closing.wait(STATUS_CHECK_S):
            is_due = monitor.status != sent_status or time.monotonic() >= self._health_due_s
            if is_due and self._client.is_connected():
                self._health_due_s = time.monotonic() + REPEAT_S
                sent_status = self._send_health()

    def _send_health(self) -> str:
        """Returns the status that was sent."""
        report = self._controls.monitor.report()
        self._publish("health", report)
        self._publish("pause", _on_or_off(report["status"] == "paused"), retain=True)
        return str(report["status"])

    def _announce(self) -> None:
        for topic, payload in self._discovery.announcements(self._trigger_names).items():
            self._client.publish(topic, json.dumps(payload), retain=True)
        # The broker answers with what it has retained, which shows triggers that no longer exist.
        self._client.subscribe(self._discovery.trigger_filter)
        self._triggers_due_s = 0.0

    def _received(self, client: paho.Client, _data: Any, message: paho.MQTTMessage) -> None:
        discovery = self._discovery
        if discovery.is_trigger_topic(message.topic):
            current = map(discovery.trigger_topic, self._trigger_names)
            if message.payload and message.topic not in current:
                client.publish(message.topic, retain=True)  # This removes the sensor.
        # A retained command is an old one, and would undo later changes at each connection.
        elif message.topic == f"{self._topic}/pause/set" and not message.retain:
            self._obey_pause(bytes(message.payload).strip().upper())

    def _obey_pause(self, command: bytes) -> None:
        if command not in (b"ON", b"OFF"):
            log.warning("ignored a message to %s/pause/set, which takes ON or OFF", self._topic)
            return
        try:
            self._controls.pause(command == b"ON")
        except EdgeferError as error:
            log.warning("%s", error)

    def _publish(self, leaf: str, payload: object, **options: Any) -> paho.MQTTMessageInfo:
        text = payload if isinstance(payload, str) else json.dumps(payload)
        return self._client.publish(f"{self._topic}/{leaf}", text, **options)

    def _connected(self, client: paho.Client, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._warn_once(f"refuses this device ({reason}); check the user and password")
            return
        if self._problem:
            log.warning("%s is back", self._broker)
        self._problem = None
        self._state_due_s = 0.0
        self._health_due_s = 0.0
        client.subscribe(f"{self._topic}/pause/set", qos=1)
        self._announce()
        self._publish("availability", "online", retain=True)

    def _disconnected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._warn_once("closed the connection")

    def _warn_once(self, problem: str) -> None:
        if self._problem is None:
            log.warning("%s %s; trying again", self._broker, problem)
        self._problem = problem


def _on_or_off(is_on: bool) -> str:
    return "ON" if is_on else "OFF"


def _tls_context(authority_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=authority_file)
    except OSError as error:
        raise UsageError(f"cannot use --mqtt-ca {authority_file}: {error}") from error
    if authority_file:
        # From Python 3.13 on, the default demands extensions that home-made certificates lack.
        # The signature, the dates and the host name are still checked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _is_done(message: paho.MQTTMessageInfo) -> bool:
    # paho queues a message that was published on a closing connection, but `is_published` raises.
    return message.rc != MQTTErrorCode.MQTT_ERR_SUCCESS or message.is_published()
