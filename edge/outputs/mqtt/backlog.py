"""Events that the broker has not confirmed yet."""

from collections import deque
from typing import Any

from paho.mqtt.client import MQTTMessageInfo
from paho.mqtt.enums import MQTTErrorCode

from edgefer.edge.outputs.mqtt.connection import Connection

MAX_WAITING = 1000
MAX_IN_FLIGHT = 20


class Backlog:
    """paho's own queue has no limit, so it gets only a few events at a time. The rest wait here.

    Attributes:
        lost: How many old events have made room for newer ones.
    """

    def __init__(self, connection: Connection) -> None:
        self.lost = 0
        self._connection = connection
        self._waiting: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING)
        self._in_flight: deque[MQTTMessageInfo] = deque()

    @property
    def unconfirmed(self) -> int:
        return len(self._waiting) + len(self._in_flight)

    @property
    def is_congested(self) -> bool:
        return len(self._in_flight) >= MAX_IN_FLIGHT

    def add(self, record: dict[str, Any]) -> None:
        self.lost += len(self._waiting) == MAX_WAITING
        self._waiting.append(record)

    def send(self) -> None:
        while self._in_flight and _is_done(self._in_flight[0]):
            self._in_flight.popleft()
        topic = f"{self._connection.topic}/events"
        while self._waiting and not self.is_congested:
            self._in_flight.append(self._connection.publish(topic, self._waiting.popleft(), qos=1))


def _is_done(message: MQTTMessageInfo) -> bool:
    # paho queues a message that was published on a closing connection, but `is_published` raises.
    return message.rc != MQTTErrorCode.MQTT_ERR_SUCCESS or message.is_published()
