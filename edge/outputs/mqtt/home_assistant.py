"""The messages by which Home Assistant discovers this device's sensors and its pause switch."""

from collections.abc import Iterable
from typing import Any

from edgefer.edge.core.version import VERSION
from edgefer.edge.device.board import board_name

DISCOVERY_PREFIX = "homeassistant"
REPEAT_S = 10
"""Each value is sent this often. Home Assistant shows one that stops coming as unavailable."""
_TRIGGER_PREFIX = "trigger_"
_MEASURED = {"state_class": "measurement"}
_COUNTED = {"state_class": "total_increasing"}
# Home Assistant reads a template's result `None` as unknown.
_DIAGNOSTICS: dict[str, tuple[str, dict[str, str]]] = {
    "status": ("value_json.status", {}),
    "frame_rate": ("value_json.fps", {"unit_of_measurement": "fps", **_MEASURED}),
    "latency": (
        "value_json.latency_ms.p50 if value_json.latency_ms else None",
        {"unit_of_measurement": "ms", "device_class": "duration", **_MEASURED},
    ),
    "dropped_frames": ("value_json.dropped", _COUNTED),
    "reconnections": ("value_json.reconnections", _COUNTED),
    "temperature": (
        "value_json.temperature_c",
        {"unit_of_measurement": "\u00b0C", "device_class": "temperature", **_MEASURED},
    ),
    "throttling": (
        "(value_json.throttling.now | join(', ') or 'no') if value_json.throttling else None",
        {},
    ),
}


class Discovery:
    """Users' dashboards depend on each `unique_id`, so none may change."""

    def __init__(self, device: str, topic: str) -> None:
        self._topic = topic
        self._identity = f"edgefer_{device}"
        self._device = {
            "identifiers": [self._identity],
            "name": device,
            "model": board_name(),
            "sw_version": VERSION,
        }
        self.trigger_filter = self._config_topic("binary_sensor", "+")
        """Matches the announcement of any trigger, including one from an earlier run."""

    def trigger_topic(self, name: str) -> str:
        return self._config_topic("binary_sensor", _TRIGGER_PREFIX + name)

    def is_trigger_topic(self, topic: str) -> bool:
        return topic.startswith(self.trigger_topic("").removesuffix("/config"))

    def announcements(self, triggers: Iterable[str]) -> dict[str, dict[str, Any]]:
        """The payloads by topic."""
        expiring = {"expire_after": 4 * REPEAT_S}

        def sensor(key: str, leaf: str, value: str, **more: str) -> tuple[str, dict[str, Any]]:
            template = f"{{{{ {value} }}}}"
            return self._entity("sensor", key, leaf, value_template=template, **expiring, **more)

        entities = [
            sensor("expression", "state", "value_json.label"),
            sensor("faces", "state", "value_json.faces"),
            self._entity("switch", "pause", "pause", command_topic=f"{self._topic}/pause/set"),
        ]
        entities += [
            sensor(key, "health", value, entity_category="diagnostic", **more)
            for key, (value, more) in _DIAGNOSTICS.items()
        ]
        entities += [
            self._entity("binary_sensor", _TRIGGER_PREFIX + name, f"trigger/{name}", **expiring)
            for name in triggers
        ]
        return dict(entities)

    def _entity(self, kind: str, key: str, leaf: str, **more: Any) -> tuple[str, dict[str, Any]]:
        return self._config_topic(kind, key), {
            "name": key.removeprefix(_TRIGGER_PREFIX).replace("_", " ").capitalize(),
            "unique_id": f"{self._identity}_{key}",
            "state_topic": f"{self._topic}/{leaf}",
            "availability_topic": f"{self._topic}/availability",
            "device": self._device,
            **more,
        }

    def _config_topic(self, kind: str, key: str) -> str:
        return f"{DISCOVERY_PREFIX}/{kind}/{self._identity}/{key}/config"
