"""MQTT, as the frame loop sees it."""

import time

from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.controls import Controls
from edgefer.edge.outputs.events import EventOutput, event_record
from edgefer.edge.outputs.mqtt.backlog import Backlog
from edgefer.edge.outputs.mqtt.broker import Broker
from edgefer.edge.outputs.mqtt.connection import Connection
from edgefer.edge.outputs.mqtt.home_assistant import REPEAT_S, Discovery
from edgefer.edge.outputs.mqtt.status import StatusReporter
from edgefer.edge.outputs.mqtt.trigger_sensors import TriggerSensors
from edgefer.edge.pipeline.events import Event

CLOSE_WAIT_S = 4.0


class MqttOutput(EventOutput):
    """The faces' state and the triggers are sent with frames, so they expire when none come."""

    def __init__(
        self, broker: Broker, device: str, authority_file: str | None, controls: Controls
    ) -> None:
        super().__init__()
        self._broker = broker
        self._device = device
        self._state_due_s = 0.0
        connection = self._connection = Connection(broker, device, authority_file)
        self._backlog = Backlog(connection)
        self._triggers = TriggerSensors(connection, Discovery(device, connection.topic), controls)
        self._status = StatusReporter(connection, controls)
        connection.start(self._on_connect)
        self._status.start()

    def write(self, frame: Frame, result: Result) -> None:
        self._triggers.follow_rules()
        self._triggers.ready_made.mark(result, is_photo=frame.is_photo)
        super().write(frame, result)

    def interrupt(self) -> None:
        self._triggers.ready_made.reset()
        super().interrupt()

    def close(self) -> None:
        super().close()
        deadline = time.monotonic() + CLOSE_WAIT_S
        while self._backlog.unconfirmed and time.monotonic() < deadline:
            time.sleep(0.01)
            self._report([])
        self._status.close()
        self._connection.close()
        if undelivered := self._backlog.lost + self._backlog.unconfirmed:
            raise OutputError(f"{self._broker} did not get {undelivered} events")

    def _report(self, events: list[Event]) -> None:
        for event in events:
            self._backlog.add({"device": self._device, **event_record(event)})
            self._state_due_s = 0.0
        if not self._connection.is_up:
            return
        self._backlog.send()
        if not self._backlog.is_congested:
            self._triggers.send()
            self._send_state()

    def _send_state(self) -> None:
        if (now := time.monotonic()) < self._state_due_s:
            return
        self._state_due_s = now + REPEAT_S
        faces = self._tracker.faces
        largest = max(faces, key=lambda face: face.box[2] * face.box[3], default=None)
        state = {"faces": len(faces), "label": largest and largest.label}
        self._connection.publish(f"{self._connection.topic}/state", state)

    def _on_connect(self) -> None:
        self._state_due_s = 0.0
        self._status.on_connect()
        self._triggers.announce()
