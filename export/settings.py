"""The `--set KEY=VALUE` settings of training and evaluation, as typed dataclasses.

A field can be set from the command line if it is annotated with a parser:

    @dataclass(frozen=True)
    class MySettings(RecipeSettings):
        hidden: Annotated[int, Number(2, 2048)] = by_variant(64, paper=512)
        layers: int = by_variant(1, paper=2)  # Only the variant decides this one.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, TypeAlias, TypeVar, get_type_hints

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.labels import canonical_label
from edgefer.edge.faces.choices import EMBEDDED

Parser: TypeAlias = Callable[[str, str], object]
"""From a key and the text given for it to the value. It raises UsageError for a bad one."""
_Value = TypeVar("_Value")
_Settings = TypeVar("_Settings", bound="Settings")


class Choice:
    def __init__(self, *choices: str) -> None:
        self._choices = choices

    def __call__(self, key: str, text: str) -> str:
        if text.lower() not in self._choices:
            raise UsageError(f"{key} must be one of {', '.join(self._choices)}, not {text}")
        return text.lower()


@dataclass(frozen=True, eq=False)
class Number:
    """A number within bounds. It must be whole if the bounds are integers."""

    lowest: float
    highest: float

    def __call__(self, key: str, text: str) -> float:
        try:
            number = type(self.lowest)(text)
        except ValueError:
            number = math.nan
        if not self.lowest <= number <= self.highest:
            kind = "a whole number" if isinstance(self.lowest, int) else "a number"
            raise UsageError(
                f"{key} must be {kind} from {self.lowest} to {self.highest}, not {text}"
            )
        return number


@dataclass(frozen=True)
class ByLabel:
    """A number for all labels and others for some, as in `10,fear:6`. The first has the key ""."""

    number: Number

    def __call__(self, key: str, text: str) -> dict[str, float]:
        entries = (entry.rpartition(":") for entry in text.split(",") if entry.strip())
        return {canonical_label(label): self.number(key, value) for label, _, value in entries}


def any_text(key: str, text: str) -> str:
    return text


def _yes_or_no(key: str, text: str) -> bool:
    # The settings file is TOML, so users know these values as true and false too.
    return Choice("yes", "no", "true", "false")(key, text) in ("yes", "true")


OptionalText: TypeAlias = Annotated[str | None, any_text]
YesOrNo: TypeAlias = Annotated[bool, _yes_or_no]
Seed: TypeAlias = Annotated[int, Number(0, 2**32 - 1)]
EPOCHS = Number(0, 100_000)
LEARNING_RATE = Number(1e-8, 1.0)
BATCH_SIZE = Number(2, 4096)
SVM_COST = Number(1e-6, 1e6)


def by_variant(default: _Value, *, paper: _Value) -> _Value:
    """A field that has a different default under `variant=paper`."""
    return field(default=default, metadata={"paper": paper})


@dataclass(frozen=True)
class Settings:
    @classmethod
    def parsers(cls) -> dict[str, Parser]:
        """The keys that a user can set, each with its parser."""
        hints = get_type_hints(cls, include_extras=True).items()
        return {key: hint.__metadata__[0] for key, hint in hints if hasattr(hint, "__metadata__")}

    @classmethod
    def parse(cls: type[_Settings], assignments: Iterable[str] = ()) -> _Settings:
        """Read this class's keys. The others are skipped; `refuse_unknown` checks those."""
        parsers = cls.parsers()
        values: dict[str, Any] = {}
        for assignment in assignments:
            if (key := key_of(assignment)) in parsers:
                if not (text := assignment.partition("=")[2].strip()):
                    raise UsageError(f"--set {key} needs a value, as in --set {key}=VALUE")
                values[key] = parsers[key](key, text)
        if values.get("variant") == "paper":
            values = {f.name: f.metadata["paper"] for f in fields(cls) if f.metadata} | values
        return cls(**values)


@dataclass(frozen=True)
class DataSettings(Settings):
    """Which samples are used, and how their faces are found."""

    detector: Annotated[str, any_text] = EMBEDDED
    landmarker: OptionalText = None
    part: OptionalText = None
    cropped: YesOrNo = False


@dataclass(frozen=True)
class SplitSettings(Settings):
    """How the samples are divided into training and test sets."""

    seed: Seed = 0
    folds: Annotated[int | None, Number(2, 1000)] = None
    holdout: Annotated[float | None, Number(0.05, 0.9)] = None
    test: OptionalText = None


@dataclass(frozen=True)
class RecipeSettings(Settings):
    """What the settings of every recipe start from."""

    variant: Annotated[str, Choice("default", "paper")] = "default"
    seed: Seed = 0
    landmarker: OptionalText = None
    untrained: bool = False
    """Only the artifact's size matters, so nothing is downloaded and no network is trained."""

    @property
    def as_paper(self) -> bool:
        return self.variant == "paper"


def key_of(assignment: str) -> str:
    return assignment.partition("=")[0].strip().lower().replace("-", "_")


def refuse_unknown(assignments: Iterable[str], *kinds: type[Settings]) -> None:
    """Refuse a key that none of the settings classes has."""
    known = dict.fromkeys(key for kind in kinds for key in kind.parsers())
    for key in map(key_of, assignments):
        if key not in known:
            raise UsageError(f"there is no setting {key}", hint=f"choose from {', '.join(known)}")


def for_each_label(
    key: str, given: Mapping[str, _Value], labels: Sequence[str], default: _Value
) -> list[_Value]:
    """The value of a `ByLabel` setting for each label."""
    if unknown := given.keys() - {"", *labels}:
        raise UsageError(f"{key} names {min(unknown)}, but the labels are {', '.join(labels)}")
    return [given.get(label, given.get("", default)) for label in labels]
