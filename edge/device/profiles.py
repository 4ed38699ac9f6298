"""What suits this board: its profile, and what `edgefer bench --tune` found."""

import io
import json
import logging
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgefer import firmware_configs
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.files import read_limited, user_folder, write_atomically
from edgefer.edge.device import board

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

log = logging.getLogger(__name__)

FIRMWARE = Path(firmware_configs.__file__).parent
MAX_SETTINGS_BYTES = 1 << 20
TUNED_NAME = "tuned.toml"


@dataclass(frozen=True)
class Profile:
    name: str = "generic"
    family: str = ""
    models: list[str] = field(default_factory=list)
    camera: dict[str, Any] = field(default_factory=dict)
    engine: dict[str, Any] = field(default_factory=dict)


def read_toml(path: Path) -> dict[str, Any]:
    saved = io.BytesIO(read_limited(path, UsageError, MAX_SETTINGS_BYTES))
    try:
        content: dict[str, Any] = tomllib.loads(io.TextIOWrapper(saved, "utf-8-sig").read())
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text", hint="save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}", hint="text needs 'straight quotes' around it"
        ) from error
    return content


def all_profiles() -> list[Profile]:
    return [
        Profile(path.stem, **read_toml(path)) for path in sorted(FIRMWARE.glob("boards/*.toml"))
    ]


def board_profile() -> Profile:
    """EDGEFER_BOARD names a profile for a board that is not recognized."""
    profiles = {profile.name: profile for profile in (*all_profiles(), Profile())}
    if forced := os.environ.get("EDGEFER_BOARD"):
        if forced not in profiles:
            raise UsageError(f"EDGEFER_BOARD must be one of {', '.join(profiles)}, not {forced}")
        return profiles[forced]
    name = board.system_file("proc/device-tree/model")
    return next((p for p in profiles.values() if any(m in name for m in p.models)), Profile())


def tuned_path(config: Path | None) -> Path:
    """Beside the settings file, and not in it: that one belongs to the user."""
    return (config.parent if config else user_folder("config")) / TUNED_NAME


def engine_defaults(config: Path | None = None) -> dict[str, Any]:
    defaults, path = board_profile().engine, tuned_path(config)
    if not defaults and board.has_fast_int8():
        defaults = {"precision": "int8"}
    if not os.access(path, os.F_OK):
        return defaults
    tuned = read_toml(path)
    if tuned.pop("board", None) != board.board_name():
        log.warning("%s is for another board, and ignored; run `edgefer bench --tune`", path)
        return defaults
    if list(map(type, map(tuned.get, ("name", "precision", "threads")))) != [str, str, int]:
        raise UsageError(f"{path} is damaged", hint="delete it, or run `edgefer bench --tune`")
    return tuned


def save_tuned(engine: dict[str, Any], config: Path | None) -> Path:
    values = {"board": board.board_name(), **engine}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in values.items()]
    path = tuned_path(config)
    write_atomically(
        path, "".join(["# Written by `edgefer bench --tune`.\n", *lines]).encode(), parents=True
    )
    return path
