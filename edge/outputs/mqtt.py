"""Events and state to an MQTT broker, announced to Home Assistant. See docs/events.md."""

import json
import logging
import ssl
import sys
import time
from collections import deque
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from edgefer.edge.core.errors import OutputError, UsageError
from edgefer.edge.device.board import board_name
from edgefer.edge.outputs.broker import Broker
from edgefer.edge.outputs.events import EventOutput, event_record
from edgefer.edge.pipeline.events import Event

log = logging.getLogger(__name__)

MAX_WAITING = 1000
MAX_IN_FLIGHT = 20
KEEP_ALIVE_S = 20
STATE_EVERY_S = 10
CLOSE_WAIT_S = 4.0
DISCOVERY_PREFIX = "homeassistant"
_SENSORS = {"expression": "{{ value_json.label }}", "faces": "{{ value_json.faces }}"}


class MqttOutput(EventOutput):
    """The network has its own thread, so a slow or absent broker never holds a frame up."""

    def __init__(self, broker: Broker, device: str, authority_file: str | None) -> None:
        super().__init__()
        self._broker = broker
        self._device = device
        self._topic = f"{broker.prefix}/{device}"
        self._waiting: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING)
        self._in_flight: deque[paho.MQTTMessageInfo] = deque()
        self._state_due_s = 0.0
        self._lost = 0
        self._problem: str | None = None
        client = self._client = paho.Client(CallbackAPIVersion.VERSION2, f"edgefer-{device}")
        client.on_connect = self._connected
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
        client.connect_async(broker.host, broker.port, KEEP_ALIVE_S)
        client.loop_start()

    def close(self) -> None:
        super().close()
        deadline = time.monotonic() + CLOSE_WAIT_S
        while (self._waiting or self._in_flight) and time.monotonic() < deadline:
            time.sleep(0.01)
            self._report([])
        if self._client.is_connected():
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
        if time.monotonic() >= self._state_due_s and len(self._in_flight) < MAX_IN_FLIGHT:
            self._state_due_s = time.monotonic() + STATE_EVERY_S
            faces = self._tracker.faces
            largest = max(faces, key=lambda face: face.box[2] * face.box[3], default=None)
            self._publish("state", {"faces": len(faces), "label": largest and largest.label})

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
        for sensor, template in _SENSORS.items():
            identity = f"edgefer_{self._device}"
            announcement = {
                "name": sensor.capitalize(),
                "unique_id": f"{identity}_{sensor}",
                "state_topic": f"{self._topic}/state",
                "value_template": template,
                "availability_topic": f"{self._topic}/availability",
                # State comes from the frame loop, so a dead camera shows as unavailable too.
                "expire_after": 4 * STATE_EVERY_S,
                "device": {"identifiers": [identity], "name": self._device, "model": board_name()},
            }
            topic = f"{DISCOVERY_PREFIX}/sensor/{identity}/{sensor}/config"
            client.publish(topic, json.dumps(announcement), retain=True)
        self._publish("availability", "online", retain=True)

    def _disconnected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._warn_once("closed the connection")

    def _warn_once(self, problem: str) -> None:
        if self._problem is None:
            log.warning("%s %s; trying again", self._broker, problem)
        self._problem = problem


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
