"""The connection to an MQTT broker: logging in, reconnecting, and the availability topic."""

import json
import logging
import ssl
import sys
from collections.abc import Callable
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from edgefer.edge.core.errors import UsageError
from edgefer.edge.outputs.mqtt.broker import Broker

log = logging.getLogger(__name__)

KEEP_ALIVE_S = 20


class Connection:
    """Runs in a thread of its own, so a slow or absent broker never delays a frame.

    Attributes:
        topic: The start of this device's topics.
    """

    def __init__(self, broker: Broker, device: str, authority_file: str | None) -> None:
        self.topic = f"{broker.prefix}/{device}"
        self._broker = broker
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
        client.will_set(f"{self.topic}/availability", "offline", qos=1, retain=True)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.secure:
            client.tls_set_context(tls_context(authority_file))
        elif authority_file:
            raise UsageError("--mqtt-ca needs an mqtts:// address", hint="mqtt:// is not encrypted")

    @property
    def is_up(self) -> bool:
        return self._client.is_connected()

    def start(self, on_connect: Callable[[], None]) -> None:
        """Connect, and keep connected. Subscriptions must be renewed in `on_connect`."""
        self._on_connect = on_connect
        self._client.connect_async(self._broker.host, self._broker.port, KEEP_ALIVE_S)
        self._client.loop_start()

    def subscribe(self, topics: str, on_message: Callable[[paho.MQTTMessage], None]) -> None:
        self._client.message_callback_add(topics, lambda _, __, message: on_message(message))
        self._client.subscribe(topics, qos=1)

    def publish(
        self, topic: str, payload: object, *, qos: int = 0, retain: bool = False
    ) -> paho.MQTTMessageInfo:
        """Send a text as it is, a bool as ON or OFF, and anything else as JSON."""
        if isinstance(payload, bool):
            payload = "ON" if payload else "OFF"
        text = payload if isinstance(payload, str) else json.dumps(payload)
        return self._client.publish(topic, text, qos, retain)

    def close(self) -> None:
        if self.is_up:
            self.publish(f"{self.topic}/availability", "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._warn_once(f"refuses this device ({reason}); check the user and password")
            return
        if self._problem:
            log.warning("%s is back", self._broker)
        self._problem = None
        self._on_connect()
        self.publish(f"{self.topic}/availability", "online", retain=True)

    def _disconnected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._warn_once("closed the connection")

    def _warn_once(self, problem: str) -> None:
        if self._problem is None:
            log.warning("%s %s; trying again", self._broker, problem)
        self._problem = problem


def tls_context(authority_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=authority_file)
    except OSError as error:
        raise UsageError(f"cannot use --mqtt-ca {authority_file}: {error}") from error
    if authority_file:
        # From Python 3.13 on, the default demands extensions that home-made certificates lack.
        # The signature, the dates and the host name are still checked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
