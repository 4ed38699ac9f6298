"""Default settings for this board, from its profile and from `edgefer bench --tune`."""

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
    """One file of firmware_configs/boards.

    Attributes:
        family: "pi", "jetson" or empty.
        models: The profile applies if the board's name contains one of these.
        camera: The default `size` and `fps`.
        engine: The default `name`, `precision` and `threads`.
    """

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
    """The profile that EDGEFER_BOARD names, or else the one that matches the board's name."""
    profiles = {profile.name: profile for profile in (*all_profiles(), Profile())}
    if forced := os.environ.get("EDGEFER_BOARD"):
        if forced not in profiles:
            raise UsageError(f"EDGEFER_BOARD must be one of {', '.join(profiles)}, not {forced}")
        return profiles[forced]
    name = board.system_file("proc/device-tree/model")
    for profile in profiles.values():
        if any(model in name for model in profile.models):
            return profile
    return Profile()


def board_family() -> str:
    """One of "pi", "jetson" and "". A Jetson is recognized even if it has no profile."""
    return "jetson" if board.is_jetson() else board_profile().family


def tuned_path(config: Path | None) -> Path:
    """Tuned values get a file beside the settings, so that the user's file is never rewritten."""
    return (config.parent if config else user_folder("config")) / TUNED_NAME


def engine_defaults(config: Path | None = None) -> dict[str, Any]:
    """The tuned engine settings if there are any for this board, or else the profile's."""
    defaults = board_profile().engine
    path = tuned_path(config)
    if not defaults and board.has_fast_int8():
        defaults = {"precision": "int8"}
    if not os.access(path, os.F_OK):
        return defaults
    tuned = read_toml(path)
    if tuned.pop("board", None) != board.board_name():
        log.warning("%s is for another board, and ignored; run `edgefer bench --tune`", path)
        return defaults
    if [type(tuned.get(key)) for key in ("name", "precision", "threads")] != [str, str, int]:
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
