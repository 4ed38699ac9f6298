"""The settings file: options of `edgefer run`, as TOML. A flag overrides its key."""

import difflib
import functools
import os
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, TypeVar, cast

import click
from click.core import ParameterSource

from edgefer.edge.cli.scope import in_scope
from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.core.files import user_folder

_Command = TypeVar("_Command", bound=Callable[..., Any])
_PATH_KEYS = {"jsonl", "csv", "save", "events", "mqtt_ca", "model", "sources"}
_NOT_PATHS = {"-", "default", "geometry"}
# In a settings file, `max-mb` alone caps the disk space that an unattended service takes.
_KEEP_WITH_MAX_MB = "5"


def default_config() -> Path | None:
    path = user_folder("config") / "config.toml"
    return path if os.access(path, os.F_OK) else None


def config_option(
    *, ignoring: tuple[str, ...] = (), camera_only: bool = False
) -> Callable[[_Command], _Command]:
    """`--config`, which fills in the options that a command shares with `run`.

    Args:
        ignoring: Keys that the command does not take from the file.
        camera_only: The command always reads a camera, and its arguments are not sources.
    """
    option = click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Read settings from this TOML file (~/.config/edgefer/config.toml).",
    )

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def with_settings(*arguments: Any, **given: Any) -> Any:
            if path := given["config"] or default_config():
                context = click.get_current_context()
                values = in_scope(read_settings(path, context), path, context, camera_only)
                given |= _untyped_options(values, ignoring, context) | {"config": path}
            return command(*arguments, **given)

        return option(cast(_Command, with_settings))

    return decorate


def _untyped_options(
    values: dict[str, Any], ignoring: tuple[str, ...], context: click.Context
) -> dict[str, Any]:
    """The file's values for those options of the command that the user left at their defaults."""
    if "model" in values:  # `bench` takes several.
        values = values | {"models": [values["model"]]}
    if "max_mb" in values:
        values = {"keep": _KEEP_WITH_MAX_MB} | values
    return {
        name: option.type_cast_value(context, values[name])
        for option in context.command.params
        if (name := str(option.name)) in values
        and name not in ignoring
        and context.get_parameter_source(name) is ParameterSource.DEFAULT
    }


def read_settings(path: Path, context: click.Context) -> dict[str, Any]:
    """The file's values by parameter name, each checked as its option would check it."""
    from edgefer.edge.cli.commands.run import run
    from edgefer.edge.device.profiles import read_toml

    known = {option.name: option for option in run.params if option.name not in (None, "config")}
    values: dict[str, Any] = {}
    for key, value in read_toml(path).items():
        name = key.lower().replace("-", "_")
        name = "sources" if name == "source" else name
        if name == "when" and isinstance(value, dict):
            value = _rules_in_section(value, known, path)
        elif isinstance(value, dict):
            raise UsageError(
                f"{path}: [{key}] is a section", hint="remove that line, as only [when] is one"
            )
        if name not in known:
            near = difflib.get_close_matches(name, list(map(str, known)), 1)
            hint = (
                f"did you mean {near[0].replace('_', '-')}?" if near else "see `edgefer run --help`"
            )
            raise UsageError(f"{path}: there is no setting {key}", hint=hint)
        if name in values:
            raise UsageError(f"{path}: {key} is set twice", hint="remove one")
        try:
            values[name] = _checked(known[name], value, path.parent, context)
            _check_meaning(name, values[name])
        # pathlib raises the last three for a long name, a null byte and an unknown ~user.
        except (click.BadParameter, EdgeferError, OSError, ValueError, RuntimeError) as error:
            raise UsageError(f"{path}: wrong value for {key}: {error}") from None
    if "when" in values:
        _check_rules(values, path)
    return values


def _rules_in_section(
    section: dict[str, Any], settings: Container[object], path: Path
) -> list[str]:
    """The rules of `[when]`, as `--when` takes them."""
    for name, rule in section.items():
        # In TOML, a setting that is added at the end of the file lands in the last section.
        if name.replace("-", "_") in settings and not {"<", ">"} & set(str(rule)):
            raise UsageError(f"{path}: {name} is inside [when]", hint="move it above that line")
    return [f"{name}={rule}" for name, rule in section.items()]


def _check_rules(values: dict[str, Any], path: Path) -> None:
    """Check all but the names of scores, since a flag or the page may choose another model."""
    from edgefer.edge.pipeline.rules import parse_rules, split_rules

    try:
        parse_rules(split_rules(values["when"]), labels=None)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _check_meaning(name: str, value: Any) -> None:
    """Make the checks that `run` makes when it starts, so that `doctor` and `service` do too."""
    if name == "model":
        from edgefer.edge.artifact import existing_artifact

        existing_artifact(value)
    elif name in ("detector", "landmarker"):
        from edgefer.edge.faces.choices import split_choice

        split_choice(value)
    elif name in ("mqtt", "device"):
        from edgefer.edge.outputs.mqtt.broker import parse_broker
        from edgefer.edge.outputs.mqtt.device_name import checked_device

        (parse_broker if name == "mqtt" else checked_device)(value)
    elif name in ("preview_address", "preview_token"):
        from edgefer.edge.outputs.preview.access import parse_access

        parse_access(*((value, None) if name == "preview_address" else (None, value)))


def _checked(option: click.Parameter, value: Any, folder: Path, context: click.Context) -> Any:
    def as_typed(item: Any) -> str:
        if isinstance(item, list | dict) or (
            isinstance(item, bool) and option.type.name != "boolean"
        ):
            raise click.BadParameter("give one number, or text in quotes.")
        text = str(item)
        if option.name in _PATH_KEYS and text not in _NOT_PATHS and "://" not in text:
            return str(folder / Path(text).expanduser())
        kind, _, file = text.partition(":")
        if option.name in ("detector", "landmarker") and file:
            return f"{kind}:{folder / Path(file).expanduser()}"
        return text

    many = value if isinstance(value, list) else [value]
    typed = list(map(as_typed, many)) if option.nargs == -1 or option.multiple else as_typed(value)
    option.type_cast_value(context, typed)
    return typed
