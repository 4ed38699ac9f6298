"""Results as the plain records that JSON, CSV and MQTT carry. See docs/commands.md.

`FACE_FIELDS` is the one list of what is written about a face. An entry added there appears in
every output.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from edgefer.edge.core.labels import ACTIONS, SIGNALS

if TYPE_CHECKING:
    from edgefer.edge.core.results import Face, Moment

DIGITS = 4
_SCALE = 10**DIGITS
_STRETCH_KEYS = ("start_s", "peak_s", "frames", "decision_ms")


def rounded(numbers: Mapping[str, float | None] | None) -> dict[str, float | None] | None:
    """Short numbers for a record. None stays None, for one value or for all."""
    if numbers is None:
        return None
    return {
        key: round(value * _SCALE) / _SCALE if isinstance(value, float) else value
        for key, value in numbers.items()
    }


def rounded_scores(scores: dict[str, float]) -> dict[str, float]:
    """Short numbers that still sum to 1: the highest score absorbs the rounding error."""
    # Rounding to integers is several times faster than rounding to decimal places.
    units = [round(score * _SCALE) for score in scores.values()]
    units[units.index(max(units))] += _SCALE - sum(units)
    return {label: count / _SCALE for label, count in zip(scores, units, strict=True)}


def _confidence(face: "Face") -> float:
    return 0.0 if face.label is None else rounded_scores(face.scores)[face.label]


def _landmarks(face: "Face") -> Any:
    return face.landmarks.astype(float).round(2).tolist()


def _stretch(face: "Face") -> Any:
    return face.stretch and rounded({key: getattr(face.stretch, key) for key in _STRETCH_KEYS})


@dataclass(frozen=True, slots=True)
class FaceField:
    """One thing that is written about each face.

    Attributes:
        name: Its key in JSON. Without `parts` it is also its CSV column, in which a list of names
            is joined by spaces.
        read: Gives its value from a face, in types that JSON has.
        parts: The keys of a dict, or names for the numbers of a list. Each gets a CSV column.
        prefix: Goes before each part in its column's name.
        per_label: The parts are the model's labels.
        optional: JSON leaves the key out when the value is None.
    """

    name: str
    read: Callable[["Face"], Any]
    parts: Sequence[str] = ()
    prefix: str = ""
    per_label: bool = False
    optional: bool = False


# Add new fields at the end, because some programs find a CSV column by its position.
FACE_FIELDS = (
    FaceField("id", lambda face: face.id),
    FaceField("box", lambda face: list(face.box), ("x", "y", "width", "height")),
    FaceField("label", lambda face: face.label),
    FaceField("confidence", _confidence),
    FaceField("scores", lambda face: rounded_scores(face.scores), prefix="score_", per_label=True),
    FaceField("landmarks", _landmarks, [f"{axis}{point}" for point in range(68) for axis in "xy"]),
    FaceField("stretch", _stretch, _STRETCH_KEYS, prefix="stretch_", optional=True),
    FaceField("reason", lambda face: face.reason, optional=True),
    FaceField("signals", lambda face: rounded(face.signals), SIGNALS),
    FaceField("actions", lambda face: rounded(face.actions), ACTIONS, optional=True),
    FaceField("triggers", lambda face: face.triggers, optional=True),
)


def face_record(face: "Face", omit: Collection[str] = ()) -> dict[str, Any]:
    """A face as JSON holds it, without the fields that `omit` names."""
    record = {}
    for field in FACE_FIELDS:
        if field.name not in omit:
            value = field.read(face)
            if value is not None or not field.optional:
                record[field.name] = value
    return record


def moment_record(moment: "Moment") -> dict[str, Any]:
    record = {"source": moment.source, "frame": moment.frame, "time_s": round(moment.time_s, 4)}
    if moment.timestamp:
        text = moment.timestamp.isoformat(timespec="milliseconds")
        record["timestamp"] = text.replace("+00:00", "Z")
    return record


class FaceColumns:
    """The same fields, flattened into the columns of a table."""

    def __init__(self, labels: Sequence[str], omit: Collection[str] = ()) -> None:
        self._fields = [
            replace(field, parts=labels) if field.per_label else field
            for field in FACE_FIELDS
            if field.name not in omit
        ]
        self.names = [
            field.prefix + part for field in self._fields for part in field.parts or [field.name]
        ]

    def cells(self, face: "Face") -> list[Any]:
        """One value for each of `names`."""
        cells: list[Any] = []
        for field in self._fields:
            value = field.read(face)
            if field.parts:
                cells += _flattened(value, field.parts)
            else:
                cells.append(" ".join(value) if isinstance(value, list) else value)
        return cells


def _flattened(value: Any, parts: Sequence[str]) -> Iterable[Any]:
    if value is None:
        return [None] * len(parts)
    if isinstance(value, dict):
        return map(value.get, parts)
    return chain.from_iterable(value) if isinstance(value[0], list) else value
