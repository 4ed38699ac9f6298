"""What `edgefer doctor` examines. Each problem comes with its fix."""

import platform
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgefer.edge.artifact import EMBEDDED_FOLDER, load_artifact
from edgefer.edge.core.errors import EdgeferError, SourceError
from edgefer.edge.core.isolation import call_in_child
from edgefer.edge.device import board, health
from edgefer.edge.device.profiles import board_profile
from edgefer.edge.engines.choice import PROBE_TIMEOUT_S, choose_engine, has_litert, probe
from edgefer.edge.sources.cameras import jetson, rpicam
from edgefer.edge.sources.cameras.discovery import list_cameras, open_camera
from edgefer.edge.sources.source import View

DARK = 8
WARM_UP_S = 1.0
_INSTALL_LITERT = "in edgefer's folder, run: pip install '.[litert]'"


@dataclass(frozen=True)
class Finding:
    topic: str
    detail: str
    fix: str | None = None
    """Set for a problem, and only then."""


def check_board() -> Iterator[Finding]:
    name, profile = board.board_name(), board_profile()
    facts = f"{name}, {platform.machine()}, {board.usable_cores()} cores; profile {profile.name}"
    fix = None
    if "Jetson Nano" in name:
        fix = "the first Jetson Nano is untested, and needs Python 3.11; see docs/boards.md"
    yield Finding("board", facts, fix)
    yield Finding("versions", ", ".join(map(" ".join, board.versions().items())))


def check_models() -> Iterator[Finding]:
    try:
        names = [load_artifact(path.stem).name for path in sorted(EMBEDDED_FOLDER.glob("*.efm"))]
        yield Finding("models", f"{', '.join(names)} are whole")
    except EdgeferError as error:
        yield Finding("models", str(error), "install edgefer again")


def check_engines(config: Path | None) -> Iterator[Finding]:
    problem = probe("onnx")
    fix = f"try another onnxruntime; on an Orin, bring all cores online; or {_INSTALL_LITERT}"
    yield Finding("onnxruntime", problem or "works", problem and fix)
    if has_litert():
        problem = probe("litert")
        yield Finding("LiteRT", problem or "works", problem and _INSTALL_LITERT)
    else:
        yield Finding("LiteRT", "not installed; it is optional")
    if problem is None:
        engine = choose_engine(config=config)
        yield Finding(
            "default engine", f"{engine.name}, {engine.precision}, {engine.threads} thread(s)"
        )


def check_kernels() -> Iterator[Finding]:
    try:
        folder = call_in_child(f"{__name__}:_kernel_cache", timeout_s=PROBE_TIMEOUT_S)
    except EdgeferError as error:
        yield Finding("kernels", str(error), "run: pip install --force-reinstall numba")
        return
    if folder:
        yield Finding("kernels", f"they compile, and are cached in {folder}")
    else:
        fix = "set NUMBA_CACHE_DIR to a writable folder"
        yield Finding("kernels", "no cache can be written, so they compile at every start", fix)


def _kernel_cache() -> str | None:
    from edgefer.kernels import distances

    distances.pair_distances([[[0, 0], [3, 4]]], [[0, 1]])
    compiled: Any = distances._pair_distances
    folder: str | None = compiled.stats.cache_path
    return folder


def check_cameras(chosen: str | None) -> Iterator[Finding]:
    cameras = [str(camera) for camera in list_cameras()]
    places = [chosen] if chosen else list(map(str, range(max(len(cameras), 1))))
    for place in places:
        kind = f"{cameras[int(place)]}: " if place.isdecimal() and int(place) < len(cameras) else ""
        try:
            with open_camera(place, View()) as source:
                image = next(source).image
                # Exposure needs a moment to settle. Closing ends the wait if the camera stalls.
                threading.Timer(WARM_UP_S, source.close).start()
                for frame in source:
                    image = frame.image
        except SourceError as error:
            cause, _, advice = str(error).partition("; ")
            yield Finding(
                f"camera {place}",
                kind + cause,
                _camera_fix(bool(cameras)) or advice or "check its cable",
            )
            continue
        detail = (
            f"{kind}a {image.shape[1]}x{image.shape[0]} frame, mean brightness {image.mean():.0f}"
        )
        fix = "take off the lens cap, or add light" if image.mean() < DARK else None
        yield Finding(f"camera {place}", detail, fix)


def _camera_fix(any_listed: bool) -> str | None:
    family = board_profile().family
    if family == "pi" and not any(map(shutil.which, rpicam.PROGRAMS)):
        return "run: sudo apt install rpicam-apps-lite"
    if family == "jetson" and not shutil.which(jetson.PROGRAM):
        return "run: sudo apt install gstreamer1.0-tools"
    if family and not any_listed:
        return "switch off, and check the ribbon cable; then choose its overlay (docs/boards.md)"
    return None


def check_health() -> Iterator[Finding]:
    reading = health.health()
    causes = (
        reading["throttling"]["since_boot"] + reading["throttling"]["now"]
        if reading["throttling"]
        else []
    )
    fix = None
    if "under-voltage" in causes:
        fix = "use the board's official power supply, with a short cable"
    elif causes or (reading["temperature_c"] or 0) >= health.HOT_C:
        fix = "add a heat sink or a fan, or lower --fps"
    yield Finding("health", health.describe_health(reading), fix)
