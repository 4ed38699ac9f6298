"""Choosing an engine that starts on this device."""

import contextlib
import logging
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.errors import EdgeferError, ModelError, OutputError
from edgefer.edge.core.files import user_folder, write_atomically
from edgefer.edge.core.isolation import call_in_child
from edgefer.edge.device import board
from edgefer.edge.device.profiles import engine_defaults
from edgefer.edge.engines.engine import Engine

log = logging.getLogger(__name__)

PROBE_TIMEOUT_S = 90


def has_litert() -> bool:
    return any(map(find_spec, ("ai_edge_litert", "tflite_runtime")))


def choose_engine(
    name: str | None = None,
    precision: str | None = None,
    threads: int | None = None,
    config: Path | None = None,
) -> Engine:
    """The engine to use. What is not given comes from `bench --tune`, or the board's profile.

    Unless an engine is named, LiteRT takes over where onnxruntime cannot start.
    """
    given = {"name": name, "precision": precision, "threads": threads}
    defaults = engine_defaults(config)
    chosen: dict[str, Any] = {
        key: defaults.get(key) if value is None else value for key, value in given.items()
    }
    engine = Engine(**{key: value for key, value in chosen.items() if value is not None})
    if name is None and has_litert():
        if engine.name == "onnx" and (problem := _onnx_problem()):
            log.warning("onnxruntime cannot start (%s); using LiteRT", problem)
            return replace(engine, name="litert")
    elif name is None:
        engine = replace(engine, name="onnx")
    if engine.name == "onnx":
        try:
            import onnxruntime  # noqa: F401
        except ImportError as error:
            raise ModelError(
                f"onnxruntime cannot start ({error})", hint="run `edgefer doctor`"
            ) from error
    return engine


def probe(name: str) -> str | None:
    """Why an engine does not work, or None. It is tried in a child process, since it may crash."""
    try:
        call_in_child(f"{__name__}:_run_once", timeout_s=PROBE_TIMEOUT_S, name=name)
    except EdgeferError as error:
        return str(error)
    return None


def _run_once(name: str) -> None:
    Engine(name).load(load_artifact("detector"), "detector")(np.zeros((1, 32, 32), np.uint8))


def _onnx_problem() -> str | None:
    """Why onnxruntime cannot start, or None.

    A probe is slow, so its success is remembered until the library or the board changes.
    """
    library = find_spec("onnxruntime")
    if library is None or library.origin is None:
        return "it is not installed"
    # In a frozen program `sys.executable` is the program itself, so a probe would start it again.
    if getattr(sys, "frozen", False):
        return None
    cores = board.system_file("sys/devices/system/cpu/online")
    environment = ascii(
        (library.origin, Path(library.origin).stat().st_mtime_ns, board.board_name(), cores)
    )
    success_file = user_folder("cache") / "onnxruntime-starts"
    with contextlib.suppress(OSError):
        if success_file.read_bytes() == environment.encode():
            return None
    problem = probe("onnx")
    if problem is None:
        with contextlib.suppress(OutputError):
            write_atomically(success_file, environment.encode(), parents=True)
    return problem
