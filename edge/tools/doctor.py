"""The checks of `edgefer doctor`. Each problem that they find comes with its fix."""

import os
import platform
import re
import shlex
import shutil
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2

from edgefer.edge.artifact import EMBEDDED_FOLDER, load_artifact
from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import EdgeferError, SourceError
from edgefer.edge.core.isolation import call_in_child
from edgefer.edge.core.text import without_secrets
from edgefer.edge.device import board, health
from edgefer.edge.device.profiles import board_family, board_profile, read_toml
from edgefer.edge.engines.choice import PROBE_TIMEOUT_S, choose_engine, has_litert, probe
from edgefer.edge.sources.cameras import jetson, rpicam
from edgefer.edge.sources.cameras.discovery import list_cameras, open_camera
from edgefer.edge.sources.source import View

MIN_BRIGHTNESS = 8
WARM_UP_S = 1.0
_INSTALL_LITERT = "in edgefer's folder, run: pip install '.[litert]'"


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. It is a problem if, and only if, it has a `fix`."""

    topic: str
    detail: str
    fix: str | None = None


def examine(
    camera: str | None = None,
    config: Path | None = None,
    read_settings: Callable[[Path], dict[str, Any]] = read_toml,
) -> Iterator[Finding]:
    """Run all checks. One that fails becomes a finding, and the others still run.

    Args:
        camera: The camera to try. By default it is the settings file's, or else every camera.
        config: The settings file, if there is one.
        read_settings: Reads that file, and raises an `EdgeferError` for a wrong setting.
    """
    settings: dict[str, Any] = {}

    def check_settings() -> Iterator[Finding]:
        if config is None:
            yield Finding("settings", "no file; it is optional")
            return
        settings.update(read_settings(config))
        yield Finding("settings", f"{config} is in order")
        yield from check_passwords(config, settings)

    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "board": check_board,
        "picamera2": check_picamera2,
        "OpenCV": check_opencv_windows,
        "settings": check_settings,
        "models": check_models,
        "engines": lambda: check_engines(config),
        "kernels": check_kernels,
        "cameras": lambda: check_cameras(camera or settings.get("camera")),
        "health": check_health,
    }
    for topic, check in checks.items():
        try:
            yield from check()
        except EdgeferError as error:
            yield Finding(topic, error.problem, error.hint or "correct that, and run this again")


def check_board() -> Iterator[Finding]:
    name = board.board_name()
    profile = board_profile()
    facts = f"{name}, {platform.machine()}, {board.usable_cores()} cores; profile {profile.name}"
    fix = None
    if "Jetson Nano" in name:
        fix = "the first Jetson Nano is untested, and needs Python 3.11; see docs/boards.md"
    yield Finding("board", facts, fix)
    yield Finding("versions", ", ".join(map(" ".join, board.versions().items())))


def check_picamera2() -> Iterator[Finding]:
    """Pi OS builds picamera2's modules for its own NumPy, and another major version breaks them."""
    copies = board.installed_versions("numpy")
    if not copies or not find_spec("picamera2"):
        return
    in_use = copies[0]
    of_system = copies[-1]
    if in_use.partition(".")[0] != of_system.partition(".")[0]:
        yield Finding(
            "picamera2",
            f"NumPy {in_use} hides the system's {of_system}, which picamera2 is built for",
            f"in edgefer's folder, run: pip install . numpy=={of_system}",
        )


def check_opencv_windows() -> Iterator[Finding]:
    """All of OpenCV's wheels install as `cv2`, so the headless one overwrites one with windows."""
    if not re.search(r"GUI:\s+NONE", cv2.getBuildInformation()):
        return
    for package in ("opencv-python", "opencv-contrib-python"):
        if copies := board.installed_versions(package):
            yield Finding(
                "OpenCV",
                f"opencv-python-headless has replaced {package}, so cv2.imshow fails",
                "run: pip uninstall -y opencv-python-headless && "
                f"pip install --force-reinstall --no-deps {package}=={copies[0]}",
            )


def check_passwords(config: Path, settings: dict[str, Any]) -> Iterator[Finding]:
    """A settings file that holds a password or a token should not be readable by every user."""
    if os.name != "posix" or not config.stat().st_mode & stat.S_IROTH:
        return
    keys = [key.replace("_", "-") for key, value in settings.items() if _is_secret(key, value)]
    if keys:
        yield Finding(
            "passwords",
            f"every user can read {config}, which holds a secret under {', '.join(keys)}",
            f"run: chmod 600 {shlex.quote(str(config))}",
        )


def _is_secret(key: str, value: object) -> bool:
    texts = map(str, value if isinstance(value, list) else [value])
    return key.endswith("token") or any(without_secrets(text) != text for text in texts)


def check_models() -> Iterator[Finding]:
    try:
        paths = sorted(EMBEDDED_FOLDER.glob("*.efm"))
        for path in paths:  # By its name, only a part of an embedded model would be read.
            load_artifact(path)
        yield Finding("models", f"{', '.join(path.stem for path in paths)} are whole")
    except EdgeferError as error:
        yield Finding("models", error.problem, "install edgefer again")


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
        yield Finding("kernels", error.problem, "run: pip install --force-reinstall numba")
        return
    if folder:
        yield Finding("kernels", f"they compile, and are cached in {folder}")
    else:
        fix = "set NUMBA_CACHE_DIR to a writable folder"
        yield Finding("kernels", "no cache can be written, so they compile at every start", fix)


def _kernel_cache() -> str | None:
    """Compile one kernel, and return the folder in which numba cached it."""
    from edgefer.kernels import distances

    distances.pair_distances([[[0, 0], [3, 4]]], [[0, 1]])
    compiled: Any = distances._pair_distances
    folder: str | None = compiled.stats.cache_path
    return folder


def check_cameras(chosen: int | str | None) -> Iterator[Finding]:
    """Take a picture with the chosen camera, or with each one."""
    listed = {str(number): f"{camera}: " for number, camera in enumerate(list_cameras())}
    # If no camera is listed, camera 0 is tried anyway, since its error says why.
    cameras = (list(listed) or ["0"]) if chosen is None else [str(chosen)]
    for camera in cameras:
        topic = f"camera {camera}"
        kind = listed.get(camera, "")
        try:
            image = _settled_picture(camera)
        except SourceError as error:
            fix = _camera_fix(any_listed=bool(listed)) or error.hint or "check its cable"
            yield Finding(topic, kind + error.problem, fix)
            continue
        height, width = image.shape[:2]
        brightness = image.mean()
        yield Finding(
            topic,
            f"{kind}a {width}x{height} frame, mean brightness {brightness:.0f}",
            "take off the lens cap, or add light" if brightness < MIN_BRIGHTNESS else None,
        )


def _settled_picture(camera: str) -> Image:
    """A picture taken after the automatic exposure has had time to settle."""
    with open_camera(camera, View()) as source:
        frame = next(source)
        # Closing the source ends the loop below, even if the camera stalls.
        threading.Timer(WARM_UP_S, source.close).start()
        for later in source:
            frame = later
        return frame.image


def _camera_fix(*, any_listed: bool) -> str | None:
    family = board_family()
    if family == "pi" and not any(map(shutil.which, rpicam.PROGRAMS)):
        return "run: sudo apt install rpicam-apps-lite"
    if family == "jetson" and not shutil.which(jetson.PROGRAM):
        return "run: sudo apt install gstreamer1.0-tools"
    if family and not any_listed:
        return "switch off, and check the ribbon cable; then choose its overlay (docs/boards.md)"
    return None


def check_health() -> Iterator[Finding]:
    reading = health.health()
    throttling = reading["throttling"]
    causes = throttling["since_boot"] + throttling["now"] if throttling else []
    fix = None
    if "under-voltage" in causes:
        fix = "use the board's official power supply, with a short cable"
    elif causes or (reading["temperature_c"] or 0) >= health.HOT_C:
        fix = "add a heat sink or a fan, or lower --fps"
    yield Finding("health", health.describe_health(reading), fix)
