"""Triggers as Home Assistant's binary sensors."""

import time
from collections.abc import Mapping

from paho.mqtt.client import MQTTMessage

from edgefer.edge.outputs.controls import Controls
from edgefer.edge.outputs.mqtt.connection import Connection
from edgefer.edge.outputs.mqtt.home_assistant import REPEAT_S, Discovery
from edgefer.edge.pipeline.rules import Rule, parse_rules, ready_made
from edgefer.edge.pipeline.triggers import Triggers


class TriggerSensors:
    """A sensor for each of the run's triggers, and for each ready-made one.

    Attributes:
        ready_made: Those that the run does not follow itself. The owner gives them each result.
    """

    def __init__(self, connection: Connection, discovery: Discovery, controls: Controls) -> None:
        self.ready_made = Triggers({})
        self._connection = connection
        self._discovery = discovery
        self._controls = controls
        self._followed: tuple[object, Mapping[str, Rule]] | None = None
        self._names: list[str] = []
        self._sent_holding: set[str] = set()
        self._due_s = 0.0
        self.follow_rules()

    def follow_rules(self) -> None:
        """Keep the sensors in step with the rules and the model, which the page changes."""
        recognizer = self._controls.recognizer
        rules = self._controls.triggers.rules
        if self._followed == (recognizer.model, rules):
            return
        self._followed = recognizer.model, rules
        offered = ready_made(recognizer.labels)
        texts = {name: text for name, text in offered.items() if name not in rules}
        self.ready_made.rules = parse_rules(texts, recognizer.labels)
        self._names = [*texts, *rules]
        if self._connection.is_up:
            self.announce()

    def announce(self) -> None:
        """Tell Home Assistant about the device, with its present triggers."""
        for topic, payload in self._discovery.announcements(self._names).items():
            self._connection.publish(topic, payload, retain=True)
        # The broker answers with what it has retained, which shows triggers that no longer exist.
        self._connection.subscribe(self._discovery.trigger_filter, self._withdraw_if_gone)
        self._due_s = 0.0

    def send(self) -> None:
        """Publish the triggers that have changed, or all if they are due again."""
        now = time.monotonic()
        holding = self.ready_made.holding | self._controls.triggers.holding
        repeats = now >= self._due_s
        if repeats:
            self._due_s = now + REPEAT_S
        changed = holding ^ self._sent_holding
        for name in self._names:
            if repeats or name in changed:
                topic = f"{self._connection.topic}/trigger/{name}"
                self._connection.publish(topic, name in holding)
        self._sent_holding = holding

    def _withdraw_if_gone(self, announcement: MQTTMessage) -> None:
        topic = announcement.topic
        current = map(self._discovery.trigger_topic, self._names)
        if (
            announcement.payload
            and self._discovery.is_trigger_topic(topic)
            and topic not in current
        ):
            self._connection.publish(topic, "", retain=True)
