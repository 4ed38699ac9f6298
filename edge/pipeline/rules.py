"""Reading a trigger's rule, such as `happiness>0.6 and facing>0.5 for 0.3s`. See docs/events.md.

A rule is only ever matched against the patterns below. It is never evaluated as code.
"""

import difflib
import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.labels import ACTIONS, ANGLES, SIGNALS, canonical_label, plain_name
from edgefer.edge.core.results import Face

MAX_RULES = 32
MAX_RULE_LENGTH = 300
MAX_HOLD_S = 3600
MARGIN = 0.15
"""How far a value must go back past its threshold to end a trigger."""
MARGIN_DEGREES = 5.0
READY_MADE = {
    "present": "quality>=0",
    "smiling": "happiness>0.6 for 0.3s",
    "facing": "facing>0.6 for 0.3s",
    "eyes_closed": "eyes_closed>0.6 for 0.5s",
    "speaking": "speaking>0.5 for 0.3s",
}

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_EXAMPLE = "a rule reads like: happiness>0.6 and facing>0.5 for 0.3s"
# Phones and word processors put these in place of what was typed.
_TYPOGRAPHY = str.maketrans(
    {"\u2265": ">=", "\u2264": "<=", "\u200b": ""}
    | dict.fromkeys("\u2212\u2013", "-")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
)
_NUMBER = r"(?P<number>[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)"
_CONDITION = re.compile(
    rf'(?:"(?P<quoted>[^"]+)"|(?P<bare>[^<>="]+?)) ?(?P<comparison>[<>]=?) ?'
    rf"(?P<sign>[-+]?){_NUMBER}(?P<unit> ?[%\u00b0])?(?: |$)"
)
_HOLD = re.compile(rf"for {_NUMBER} ?(?P<unit>ms|s|secs?|seconds?|min|minutes?)")


@dataclass(frozen=True, slots=True)
class Condition:
    """One comparison of a face's value with a number.

    Attributes:
        group: The attribute of `Face` that holds the value: `scores`, `signals` or `actions`.
        release: Takes the place of `threshold` once the trigger has begun.
    """

    group: str
    name: str
    comparison: str
    threshold: float
    release: float

    def holds(self, face: Face, has_begun: bool) -> bool | None:
        """None where the value is unknown, as the scores of a covered face are."""
        if self.group == "scores" and face.label is None:
            return None
        value = getattr(face, self.group)[self.name]
        if value is None:
            return None
        limit = self.release if has_begun else self.threshold
        return bool(_COMPARISONS[self.comparison](value, limit))


@dataclass(frozen=True, slots=True)
class Rule:
    conditions: tuple[Condition, ...]
    hold_s: float

    @property
    def reads_actions(self) -> bool:
        return any(condition.group == "actions" for condition in self.conditions)

    def holds(self, face: Face, has_begun: bool) -> bool | None:
        """False if any condition fails, or else None if any is unknown."""
        answers = [condition.holds(face, has_begun) for condition in self.conditions]
        if False in answers:
            return False
        return None if None in answers else True


def ready_made(labels: Sequence[str]) -> dict[str, str]:
    """The ready-made rules that work with a model that has these labels."""
    reads_smiles = "happiness" in map(canonical_label, labels)
    return {name: text for name, text in READY_MADE.items() if name != "smiling" or reads_smiles}


def split_rules(options: Iterable[str]) -> dict[str, str]:
    """The rules of `--when NAME=RULE` by name. A name alone asks for a ready-made trigger."""
    texts: dict[str, str] = {}
    for option in options:
        name, equals, text = (part.strip() for part in option.partition("="))
        if (not equals and name not in READY_MADE) or {"<", ">"} & set(name):
            raise UsageError(
                f"a trigger must read NAME=RULE, not {option[:MAX_RULE_LENGTH]!r}",
                hint="put it in quotes, as in 'grin=happiness>0.6 for 0.3s', or name one of "
                + ", ".join(READY_MADE),
            )
        if name in texts:
            raise UsageError(f"there are two triggers named {name}", hint="rename one")
        texts[name] = text if equals else READY_MADE[name]
    return texts


def parse_rules(texts: Mapping[str, str], labels: Sequence[str] | None) -> dict[str, Rule]:
    """Each trigger's rule, for a model with these labels. With None, any name may be a label."""
    if not isinstance(texts, Mapping):
        raise UsageError("`when` must be a dict of rules by name", _EXAMPLE)
    if len(texts) > MAX_RULES:
        raise UsageError(f"there are {len(texts)} triggers", hint=f"the limit is {MAX_RULES}")
    rules = {}
    for name, text in texts.items():
        # The name becomes part of an MQTT topic and of a Home Assistant id.
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,39}", name):
            raise UsageError(
                f"a trigger cannot be named {name!r:.60}",
                hint="use up to 40 of A-Z, a-z, 0-9, _ and -",
            )
        try:
            rules[name] = _parse_rule(text, labels)
        except UsageError as error:
            raise UsageError(f"the trigger {name}: {error.problem}", error.hint) from None
    return rules


def _parse_rule(text: str, labels: Sequence[str] | None) -> Rule:
    if not isinstance(text, str) or not text.strip():
        raise UsageError("it has no rule", _EXAMPLE)
    if len(text) > MAX_RULE_LENGTH:
        raise UsageError("its rule is too long", f"the limit is {MAX_RULE_LENGTH} characters")
    rest = " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).split())
    conditions = []
    while True:
        if not (match := _CONDITION.match(rest)):
            # A shell takes the > of an unquoted rule, and all after it, for a redirection.
            hint = _EXAMPLE if {"<", ">", "="} & set(text) else f"is it in quotes? {_EXAMPLE}"
            raise UsageError(f"{rest!r} is no comparison with a number", hint)
        conditions.append(_condition(match, labels))
        rest = rest[match.end() :]
        if not rest.lower().startswith("and "):
            break
        rest = rest[len("and ") :]
    _refuse_impossible(conditions)
    return Rule(tuple(conditions), _hold_s(rest) if rest else 0.0)


def _condition(match: re.Match[str], labels: Sequence[str] | None) -> Condition:
    typed = match["quoted"] or match["bare"]
    group, name = _find_value(typed, [typed] if labels is None else labels)
    threshold = float(match["sign"] + match["number"].replace(",", "."))
    unit = (match["unit"] or "").strip()
    is_angle = group == "signals" and name in ANGLES
    low, high = (-180, 180) if is_angle else (0, 1)
    if unit == "%":
        threshold /= 100
    if not low <= threshold <= high or unit == ("%" if is_angle else "\u00b0"):
        raise UsageError(
            f"{name} runs from {low} to {high}{' degrees' * is_angle}",
            f"it cannot be compared with {match['sign']}{match['number']}{unit}",
        )
    margin = MARGIN_DEGREES if is_angle else MARGIN
    # Near the end of the range the margin shrinks, or the trigger could never end.
    if match["comparison"].startswith(">"):
        release = max(threshold - margin, (threshold + low) / 2)
    else:
        release = min(threshold + margin, (threshold + high) / 2)
    condition = Condition(group, name, match["comparison"], threshold, release)
    _refuse_impossible(
        [
            condition,
            replace(condition, comparison=">=", threshold=low),
            replace(condition, comparison="<=", threshold=high),
        ]
    )
    return condition


def _find_value(typed: str, labels: Sequence[str]) -> tuple[str, str]:
    """The group and exact name of a value. `scores.NAME` picks a label named like a signal."""
    groups = {"signals": SIGNALS, "scores": labels, "actions": ACTIONS}
    values = [(group, name) for group, names in groups.items() for name in names]
    for simplified in (plain_name, canonical_label):
        wanted = simplified(typed)
        for group, name in values:
            # What was typed has lost its typography, so a label must lose it too.
            plain = simplified(name.translate(_TYPOGRAPHY))
            if wanted in (plain, f"{group}.{plain}"):
                return group, name
    near = difflib.get_close_matches(typed, [name for _, name in values], 1)
    hint = f"did you mean {near[0]}?" if near else f"choose from {', '.join([*labels, *SIGNALS])}"
    raise UsageError(f"there is no score, signal or action {typed!r}", hint)


def _refuse_impossible(conditions: Sequence[Condition]) -> None:
    for above in (each for each in conditions if each.comparison.startswith(">")):
        for below in (each for each in conditions if each.comparison.startswith("<")):
            is_strict = above.comparison == ">" or below.comparison == "<"
            gap = below.threshold - above.threshold
            is_same_value = (above.group, above.name) == (below.group, below.name)
            if is_same_value and (gap < 0 or (gap == 0 and is_strict)):
                raise UsageError(
                    f"it can never hold, since {above.name} cannot be both "
                    f"{above.comparison}{above.threshold:g} and "
                    f"{below.comparison}{below.threshold:g}"
                )


def _hold_s(text: str) -> float:
    if text.lower().startswith("or "):
        raise UsageError("a rule has no `or`", "make a trigger for each side")
    if not (match := _HOLD.fullmatch(text.lower())):
        raise UsageError(f"{text!r} is neither `and` with a comparison, nor a hold time", _EXAMPLE)
    unit_s = {"ms": 0.001, "min": 60}.get(match["unit"][:3], 1)
    hold_s = float(match["number"].replace(",", ".")) * unit_s
    if hold_s > MAX_HOLD_S:
        raise UsageError("its hold time is too long", f"the limit is {MAX_HOLD_S} s")
    return hold_s
