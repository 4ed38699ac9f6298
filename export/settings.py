"""The `--set KEY=VALUE` settings of training and evaluation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.labels import canonical_label


@dataclass(frozen=True)
class Setting:
    """A choice among `choices`, a number within `bounds`, or else free text."""

    default: Any
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    by_label: bool = False
    """It takes a value for all labels, and others for some: `10,fear:6`."""

    def parse(self, key: str, text: str) -> Any:
        if not self.by_label:
            return self._one(key, text)
        entries = (entry.rpartition(":") for entry in text.split(",") if entry.strip())
        return {canonical_label(label): self._one(key, value) for label, _, value in entries}

    def _one(self, key: str, text: str) -> Any:
        if self.choices:
            if text.lower() not in self.choices:
                raise UsageError(f"{key} must be one of {', '.join(self.choices)}, not {text}")
            return text.lower()
        if self.bounds is None:
            return text
        least, most = self.bounds
        try:
            number = type(least)(text)
        except ValueError:
            number = math.nan
        if not least <= number <= most:
            kind = "a whole number" if isinstance(least, int) else "a number"
            raise UsageError(f"{key} must be {kind} from {least} to {most}, not {text}")
        return number


YES, NO = Setting("yes", ("yes", "no")), Setting("no", ("yes", "no"))
LANDMARKER = {"landmarker": Setting(None)}
DATA_SETTINGS = {
    "detector": Setting("embedded"),
    **LANDMARKER,
    "part": Setting(None),
    "cropped": NO,
}
VARIANT = {"variant": Setting("default", ("default", "paper"))}
COST = {"cost": Setting(None, bounds=(1e-6, 1e6))}
SEED = {"seed": Setting(0, bounds=(0, 2**32 - 1))}
SPLIT_SETTINGS = {
    "folds": Setting(None, bounds=(2, 1000)),
    "holdout": Setting(None, bounds=(0.05, 0.9)),
    "test": Setting(None),
}
BACKBONE = {"backbone": Setting(None), "keep_float": NO}
EPOCHS = {"epochs": Setting(None, bounds=(0, 100_000))}
SCHEDULE = EPOCHS | {
    "rate": Setting(None, bounds=(1e-8, 1.0)),
    "batch": Setting(None, bounds=(2, 4096)),
}


def for_each_label(
    key: str, given: Mapping[str, Any], labels: Sequence[str], usual: Any
) -> list[Any]:
    """The values of a `by_label` setting."""
    if unknown := given.keys() - {"", *labels}:
        raise UsageError(f"{key} names {min(unknown)}, but the labels are {', '.join(labels)}")
    return [given.get(label, given.get("", usual)) for label in labels]


def with_defaults(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """`defaults`, a variant's own, fill in what the user has not set."""
    return {**settings, **{k: v for k, v in defaults.items() if settings.get(k) is None}}


def parse_settings(assignments: Iterable[str], known: Mapping[str, Setting]) -> dict[str, Any]:
    values = {key: setting.default for key, setting in known.items()}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if key.lower() not in known:
            raise UsageError(f"there is no setting {key}", hint=f"choose from {', '.join(known)}")
        if not equals or not text:
            raise UsageError(f"--set {key} needs a value, as in --set {key}=VALUE")
        values[key.lower()] = known[key.lower()].parse(key, text)
    return values
