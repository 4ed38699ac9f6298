"""The changes made on the page, kept in a file of their own. The user's settings stay untouched."""

import json
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.files import read_limited, user_folder, write_atomically
from edgefer.edge.core.text import without_secrets
from edgefer.edge.device.profiles import MAX_SETTINGS_BYTES

_RULE_PREFIX = "when."


@dataclass(frozen=True)
class Setup:
    """The settings that can change during a run.

    Attributes:
        model: As `--model` takes it.
        when: The text of each trigger's rule, by name.
    """

    model: str
    rotate: int = 0
    flip: bool = False
    paused: bool = False
    when: Mapping[str, str] = field(default_factory=dict)

    def flattened(self) -> dict[str, Any]:
        """A key for each setting and for each rule, since each of them changes by itself."""
        rules = {_RULE_PREFIX + name: text for name, text in self.when.items()}
        return {key: value for key, value in vars(self).items() if key != "when"} | rules

    @classmethod
    def from_flattened(cls, values: Mapping[str, Any]) -> "Setup":
        rules = {key: text for key, text in values.items() if key.startswith(_RULE_PREFIX)}
        others = {key: value for key, value in values.items() if key not in rules}
        when = {key.removeprefix(_RULE_PREFIX): text for key, text in rules.items() if text}
        return cls(**others, when=when)


class SavedChanges:
    """The changes to one source's setup.

    Each is stored with the value that it replaced, and applies only while the options still give
    that value. A later edit of a flag or of the settings file therefore wins.

    Attributes:
        model_path: Where the model that was enrolled on the page is kept.
    """

    def __init__(self, sources: Sequence[str]) -> None:
        # systemd names the one folder in which the service may keep things.
        state = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]
        folder = (Path(state) if state else user_folder("config")) / "page"
        self.path = folder / f"{_file_stem(sources)}.json"
        self.model_path = self.path.with_suffix(".efm")

    def exist(self) -> bool:
        return os.access(self.path, os.F_OK)

    def applied_to(self, given: Setup) -> Setup:
        if not self.exist():
            return given
        values = given.flattened()
        content = read_limited(self.path, UsageError, MAX_SETTINGS_BYTES)
        try:
            for key, change in json.loads(content).items():
                if values.get(key) == change["was"]:
                    values[key] = change["now"]
            setup = Setup.from_flattened(values)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise UsageError(f"{self.path} is damaged", hint="delete it") from None
        return setup

    def save(self, given: Setup, setup: Setup) -> None:
        was = given.flattened()
        now = setup.flattened()
        changes = {
            key: {"was": was.get(key), "now": now.get(key)}
            for key in was | now
            if was.get(key) != now.get(key)
        }
        if changes or self.exist():
            write_atomically(self.path, json.dumps(changes, indent=1).encode(), parents=True)


def _file_stem(sources: Sequence[str]) -> str:
    """A name that differs between sources, and stays when a stream's password changes."""
    if len(sources) == 1 and re.fullmatch(r"demo|camera \d+", sources[0]):
        return sources[0].replace(" ", "-")
    names = [
        os.path.realpath(name) if os.access(name, os.F_OK) else without_secrets(name)
        for name in sources
    ]
    return f"source-{zlib.crc32(ascii(names).encode()):08x}"
