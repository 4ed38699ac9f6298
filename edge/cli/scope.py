"""Which keys of a settings file apply: a camera's settings belong to that camera."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

log = logging.getLogger(__name__)

_SOURCE_KEYS = {"camera", "demo", "sources"}
# These describe the device, and hold for any source. A key that is not listed belongs to the file's
# own source, like `rotate`, `max_faces` and every output.
_DEVICE_KEYS = {
    *("model", "detector", "landmarker", "engine", "precision", "threads"),
    *("preview_address", "preview_token", "mqtt_ca"),
}


def in_scope(
    values: dict[str, Any], path: Path, context: click.Context, camera_only: bool
) -> dict[str, Any]:
    """The values of a settings file that apply to the sources that a command will read."""
    own = _sources(values.get("camera"), _is_true(values.get("demo")), values.get("sources", ()))
    used = _typed_sources(context, values.get("camera", "0") if camera_only else None)
    if not used:
        return values
    was_named = context.params["config"] is not None
    is_live = all(kind in ("camera", "stream") for kind, _ in used)
    # Settings that name no source apply to any live one, and to files too if `--config` was given.
    applies = used <= own if own else was_named or is_live
    skipped = set() if applies else values.keys() - _DEVICE_KEYS - _SOURCE_KEYS
    if (missed := skipped & context.params.keys()) and (was_named or is_live):
        keys = ", ".join(sorted(key.replace("_", "-") for key in missed))
        log.info("%s is for another source, so these do not apply: %s", path, keys)
    replaced = _SOURCE_KEYS - {"camera"} if camera_only else _SOURCE_KEYS
    return {key: values[key] for key in values.keys() - skipped - replaced}


def _typed_sources(context: click.Context, default_camera: str | None) -> set[tuple[str, str]]:
    given = context.params
    if default_camera is not None:
        return _sources(given["camera"] or default_camera, False, ())
    names: list[str] = []
    for parameter in context.command.params:
        if isinstance(parameter, click.Argument) and (value := given[str(parameter.name)]):
            names += map(str, value if parameter.nargs == -1 else [value])
    return _sources(given.get("camera"), given.get("demo", False), names)


def _sources(camera: str | None, demo: bool, names: Iterable[str]) -> set[tuple[str, str]]:
    """The kind and name of each source, equal for two spellings of one path."""
    found = set(map(_identify, names))
    if camera is not None:
        found.add(("camera", camera) if camera.isdecimal() else _identify(camera))
    if demo:
        found.add(("demo", ""))
    return found


def _identify(name: str) -> tuple[str, str]:
    if "://" in name and not name.startswith("file://"):
        return "stream", name
    path = os.path.realpath(name.removeprefix("file://"))
    return "camera" if path.startswith(("/dev/video", "/dev/v4l/")) else "file", path


def _is_true(text: str | None) -> bool:
    return text is not None and bool(click.BOOL(text))
