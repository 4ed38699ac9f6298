"""Which rules hold for each face, with a hold time and hysteresis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from edgefer.edge.core.results import Face, Result
from edgefer.edge.faces.track import REMEMBER_S
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.pipeline.rules import Rule, parse_rules

RELEASE_S = 0.3
"""A rule must fail for this long to end its trigger, so that a blink or a word does not."""
_ROUNDING_S = 1e-6


@dataclass(slots=True)
class _Switch:
    """One trigger of one face.

    Attributes:
        known_s: When the rule could last be judged.
        opposed_s: For how long the rule has said the opposite of `is_on`; None while it agrees.
    """

    rule: Rule
    known_s: float
    is_on: bool = False
    opposed_s: float | None = None

    def update(self, face: Face, now_s: float, previous_frame_s: float) -> bool:
        holds = self.rule.holds(face, self.is_on)
        if holds is None:
            if now_s - self.known_s > REMEMBER_S:
                self.is_on = False
                self.opposed_s = None
            return self.is_on
        if holds == self.is_on:
            self.opposed_s = None
        elif self.opposed_s is None:
            self.opposed_s = 0.0
        elif self.known_s == previous_frame_s:  # Time out of sight does not count.
            self.opposed_s += now_s - previous_frame_s
        self.known_s = now_s
        needed_s = RELEASE_S if self.is_on else self.rule.hold_s
        if self.opposed_s is not None and self.opposed_s >= needed_s - _ROUNDING_S:
            self.is_on = holds
            self.opposed_s = None
        return self.is_on


@dataclass(slots=True)
class _FaceSwitches:
    seen_s: float
    switches: dict[str, _Switch]


class Triggers:
    """Follows rules through the results of one stream.

    Attributes:
        rules: By name. They may be replaced between two frames, and unchanged ones go on as before.
    """

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self.rules = rules
        self._faces: dict[int, _FaceSwitches] = {}
        self._time_s = 0.0

    @classmethod
    def for_recognizer(cls, when: Mapping[str, str], recognizer: Recognizer) -> "Triggers":
        triggers = cls({})
        triggers.use(parse_rules(when, recognizer.labels), recognizer)
        return triggers

    @property
    def holding(self) -> set[str]:
        """The triggers that hold for anybody, including a face that is hidden for a moment."""
        return {
            name
            for face in self._faces.values()
            for name, switch in face.switches.items()
            if switch.is_on and name in self.rules
        }

    def use(self, rules: Mapping[str, Rule], recognizer: Recognizer) -> None:
        """Replace the rules, and have the recognizer give the actions if one reads them."""
        self.rules = rules
        if any(rule.reads_actions for rule in rules.values()):
            recognizer.turn_actions_on()

    def reset(self) -> None:
        """Forget all faces, when their source ends or stalls."""
        self._faces = {}

    def mark(self, result: Result, *, is_photo: bool = False) -> Result:
        """The result with `triggers` on each face. A photo has no time, and so no hold time."""
        if not self.rules:
            self.reset()
            return result
        assert result.moment is not None
        now_s = result.moment.time_s
        faces = [
            replace(face, triggers=self._in_photo(face) if is_photo else self._follow(face, now_s))
            for face in result.faces
        ]
        self._time_s = now_s
        self._faces = {
            face_id: face
            for face_id, face in self._faces.items()
            if now_s - face.seen_s <= REMEMBER_S
        }
        return Result(faces, result.latency_ms, result.moment)

    def _in_photo(self, face: Face) -> list[str]:
        return [name for name, rule in self.rules.items() if rule.holds(face, False)]

    def _follow(self, face: Face, now_s: float) -> list[str]:
        before = self._faces[face.id].switches if face.id in self._faces else {}
        switches = {}
        for name, rule in self.rules.items():
            switch = before.get(name)
            switches[name] = switch if switch and switch.rule == rule else _Switch(rule, now_s)
        self._faces[face.id] = _FaceSwitches(now_s, switches)
        return [
            name for name, switch in switches.items() if switch.update(face, now_s, self._time_s)
        ]
