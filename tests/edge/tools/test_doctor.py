import json

import cv2
import pytest
from fake_board import pretend
from support import cli

from edgefer.edge.core.errors import UsageError
from edgefer.edge.device import board
from edgefer.edge.tools import doctor as checks


@pytest.mark.parametrize("behaviour", ["demo", "busy", "absent"])
def test_the_doctor_tries_the_camera(standin, behaviour):
    standin("rpicam-vid", behaviour)
    finished = cli("doctor", "--json")
    findings = {finding["topic"]: finding for finding in json.loads(finished.stdout)}
    assert {"board", "onnxruntime", "kernels", "health"} <= findings.keys()
    problems = [topic for topic, finding in findings.items() if finding["fix"]]
    assert (finished.returncode, problems) == (
        (0, []) if behaviour == "demo" else (1, ["camera 0"])
    )
    assert {"demo": "640x480", "busy": "busy", "absent": "no camera"}[behaviour] in findings[
        "camera 0"
    ]["detail"]


@pytest.mark.parametrize(
    ("flags", "degrees", "detail", "fix"),
    [
        ("0x0", 51, "51 C, not throttled", None),
        ("0x0", 83, "83 C, not throttled", "heat sink"),
        ("0x50000", 51, "51 C, under-voltage, throttled since boot", "power supply"),
        ("0x8", 61, "61 C, soft temperature limit now", "heat sink"),
    ],
)
def test_heat_and_throttling(monkeypatch, tmp_path, flags, degrees, detail, fix):
    script = f"#!/bin/sh\necho throttled={flags}"
    pretend(
        monkeypatch,
        tmp_path,
        vcgencmd=script,
        **{"sys/class/thermal/thermal_zone0/temp": f"{degrees}000\n"},
    )
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (finding,) = checks.check_health()
    assert finding.detail == detail
    assert fix in finding.fix if fix else finding.fix is None


def install(folder, package, version):
    (folder / f"{package.replace('-', '_')}-{version}.dist-info").mkdir()
    metadata = folder / f"{package.replace('-', '_')}-{version}.dist-info/METADATA"
    metadata.write_text(f"Name: {package}\nVersion: {version}\n")


@pytest.mark.parametrize(
    ("in_venv", "has_picamera2", "is_broken"),
    [("2.4.6", True, True), ("2.4.6", False, False), ("1.26.4", True, False), (None, True, False)],
)
def test_a_newer_numpy_beside_picamera2(monkeypatch, tmp_path, in_venv, has_picamera2, is_broken):
    venv, system = tmp_path / "venv", tmp_path / "system"
    venv.mkdir()
    system.mkdir()
    install(system, "numpy", "1.24.2")
    if in_venv:
        install(venv, "numpy", in_venv)
    if has_picamera2:
        (system / "picamera2.py").touch()
    board.installed_versions("numpy")  # This imports what it needs while the real path is there.
    with monkeypatch.context() as patch:
        patch.setattr("sys.path", [str(venv), str(system)])
        fixes = [finding.fix.split("run: ")[1] for finding in checks.check_picamera2()]
    assert fixes == ["pip install . numpy==1.24.2"] * is_broken


@pytest.mark.parametrize(("gui", "is_broken"), [("NONE", True), ("QT5", False)])
def test_headless_opencv_over_one_with_windows(monkeypatch, tmp_path, gui, is_broken):
    install(tmp_path, "opencv-python", "4.12.0.88")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(cv2, "getBuildInformation", lambda: f"  GUI:        {gui}\n")
    fixes = [finding.fix.split()[-1] for finding in checks.check_opencv_windows()]
    assert fixes == ["opencv-python==4.12.0.88"] * is_broken


@pytest.mark.parametrize(
    ("settings", "mode", "is_exposed"),
    [
        ({"mqtt": "mqtts://me:hunter22@broker"}, 0o644, True),
        ({"sources": ["rtsp://me:hunter22@camera/live"]}, 0o644, True),
        ({"preview_token": "hunter22"}, 0o604, True),
        ({"mqtt": "mqtts://me:hunter22@broker"}, 0o600, False),
        ({"mqtt": "mqtts://broker", "camera": 0}, 0o644, False),
    ],
)
def test_a_password_that_others_can_read(tmp_path, settings, mode, is_exposed):
    config = tmp_path / "config.toml"
    config.touch()
    config.chmod(mode)
    findings = list(checks.check_passwords(config, settings))
    assert [finding.fix for finding in findings] == [f"run: chmod 600 {config}"] * is_exposed
    assert "hunter22" not in str(findings)


def test_an_errors_hint_becomes_the_fix(tmp_path):
    def refuse(path):
        raise UsageError("a;  b; c.toml is wrong", hint="mend it")

    findings = checks.examine(config=tmp_path / "config.toml", read_settings=refuse)
    finding = next(finding for finding in findings if finding.topic == "settings")
    assert (finding.detail, finding.fix) == ("a;  b; c.toml is wrong", "mend it")
