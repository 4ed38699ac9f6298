"""The `--set KEY=VALUE` settings of training and evaluation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from edgefer.edge.errors import UsageError


@dataclass(frozen=True)
class Setting:
    """A choice among `choices`, a number within `bounds`, or else free text."""

    default: Any
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None

    def parse(self, key: str, text: str) -> Any:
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


DATA_SETTINGS = {
    "detector": Setting("embedded"),
    "landmarker": Setting(None),
    "part": Setting(None),
    "cropped": Setting("no", ("yes", "no")),
}
VARIANT = {"variant": Setting("default", ("default", "paper"))}
COST = {"cost": Setting(None, bounds=(1e-6, 1e6))}
SEED = {"seed": Setting(0, bounds=(0, 2**32 - 1))}
FOLDS = {"folds": Setting(10, bounds=(2, 1000))}


def parse_settings(assignments: Sequence[str], known: Mapping[str, Setting]) -> dict[str, Any]:
    values = {key: setting.default for key, setting in known.items()}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if key.lower() not in known:
            raise UsageError(f"there is no setting {key}; choose from {', '.join(known)}")
        if not equals or not text:
            raise UsageError(f"--set {key} needs a value, as in --set {key}=VALUE")
        values[key.lower()] = known[key.lower()].parse(key, text)
    return values
