"""Profiles, settings, the service and the doctor."""

import json
import os
import socket
import subprocess

import pytest
from support import DEMO_CLIP, assert_one_line, cli, needs, records, running_cli

import edgefer
from edgefer.edge.device import board, profiles
from edgefer.edge.tools import doctor as checks


def pretend(monkeypatch, root, **files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.setattr(board, "ROOT", root)
    monkeypatch.delenv("EDGEFER_BOARD")


@pytest.mark.parametrize(
    ("model", "profile", "precision", "fps"),
    [
        ("Raspberry Pi Zero 2 W Rev 1.0", "pi-zero-2w", "float", 15),
        ("Raspberry Pi 3 Model B Plus Rev 1.3", "pi-3", "float", 20),
        ("Raspberry Pi 400 Rev 1.0", "pi-4", "float", 30),
        ("Raspberry Pi 5 Model B Rev 1.0", "pi-5", "int8", 30),
        (
            "NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super",
            "jetson-orin-nano",
            "int8",
            30,
        ),
        ("NVIDIA Jetson Nano Developer Kit", "generic", "float", 30),
    ],
)
def test_the_board_chooses_engine_and_camera_mode(
    monkeypatch, tmp_path, standin, model, profile, precision, fps
):
    log = standin("rpicam-vid")
    pretend(monkeypatch, tmp_path, **{"proc/device-tree/model": f"{model}\0"})
    assert profiles.board_profile().name == profile
    assert edgefer.Recognizer().engine.precision == precision
    with edgefer.frames(camera=0) as camera:
        assert next(camera).image.shape[1] == 640
    assert f"--framerate {fps} " in log.read_text()


def test_flags_beat_the_file_and_the_file_beats_the_profile(standin, tmp_path, monkeypatch):
    log = standin("rpicam-vid", "demo")
    monkeypatch.setenv("EDGEFER_BOARD", "pi-zero-2w")
    config = tmp_path / ".config/edgefer/config.toml"
    config.parent.mkdir(parents=True)
    lines = [
        "camera = 0",
        'Size = "384x288"',
        "frames = 1",
        "landmarks = true",
        'jsonl = "a.jsonl"',
    ]
    config.write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert (
        cli("run").returncode
        == cli("run", "--fps", 25, "--size", "512x384", "--no-landmarks").returncode
        == 0
    )
    first, second = log.read_text().splitlines()
    assert "--width 384 --height 288 --framerate 15" in first
    assert "--width 512 --height 384 --framerate 25" in second
    assert cli("run", DEMO_CLIP).returncode == 0 == len(log.read_text().splitlines()) - 2
    sources = [line["source"] for line in records(config.with_name("a.jsonl").read_text())]
    assert sources == ["camera 0", "camera 0", str(DEMO_CLIP)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("treads = 2", "treads; did you mean threads?"),
        ("threads = 0", "threads"),
        ("threads = 1.5", "threads"),
        ("threads = true", "threads"),
        ("rotate = 45", "rotate"),
        ("size = [640, 480]", "size"),
        ('flip = "sideways"', "flip"),
        ('model = "defualt"', "model"),
        ('mqtt = "mqqt://a"', "mqtt"),
        ('preview-token = "abc"', "preview-token"),
        ("engine = onnx", "line 1"),
        ("[camera]\nfps = 3", "[camera]"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "kit.toml").write_text(content)
    assert_one_line(cli("run", "--demo", "--config", tmp_path / "kit.toml"), 2, "kit.toml", cause)


@needs("systemd-analyze")
@pytest.mark.parametrize("profile", ["pi-5", "jetson-orin-nano"])
def test_the_unit_passes_systemds_own_check(tmp_path, monkeypatch, profile):
    monkeypatch.setenv("EDGEFER_BOARD", profile)
    unit = cli("service", "print", "--config", '/etc/my 100% "kit".toml').stdout
    (tmp_path / "edgefer.service").write_text(unit)
    verdict = subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "edgefer.service"], capture_output=True
    )
    assert (verdict.returncode, verdict.stderr) == (0, b"")
    assert r'--config "/etc/my 100%% \"kit\".toml"' in unit
    assert ("PrivateTmp=yes" in unit) == (profile == "pi-5")


def test_installing_writes_valid_settings_once(tmp_path):
    assert cli("service", "install", "--root", tmp_path).returncode == 0
    config = tmp_path / "etc/edgefer/config.toml"
    assert config.stat().st_mode & 0o077 == 0
    assert cli("run", "--demo", "--config", config, "--events", "-").returncode == 0
    config.write_text("camera = 1")
    cli("service", "install", "--root", tmp_path)
    assert config.read_text() == "camera = 1"
    assert "Type=notify" in (tmp_path / "etc/systemd/system/edgefer.service").read_text()


def test_the_watchdog_is_fed_by_frames_and_starves_without_them(standin):
    standin("rpicam-vid", "stall")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0edgefer-test-{os.getpid()}")
        systemd.settimeout(30)
        told = os.environ | {
            "NOTIFY_SOCKET": f"@edgefer-test-{os.getpid()}",
            "WATCHDOG_USEC": "30000",
        }
        with running_cli("run", "--camera", 0, env=told) as child:
            assert systemd.recv(999).startswith(b"READY=1\nWATCHDOG=1")
            systemd.settimeout(1.5)
            with pytest.raises(TimeoutError):
                [systemd.recv(999) for _ in range(6)]
            child.terminate()
            systemd.settimeout(30)
            assert any(systemd.recv(999) == b"STOPPING=1" for _ in range(10))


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


def test_bench_measures_a_camera_from_arrival(standin):
    standin("rpicam-vid", "demo")
    arguments = (
        "bench",
        "--camera",
        0,
        "--fps",
        200,
        "--model",
        "default",
        "--seconds",
        0,
        "--json",
    )
    (timing,) = json.loads(cli(*arguments).stdout)["models"]
    assert timing["arrival_ms"]["p50"] > timing["frame_ms"]["p50"]
    assert list(timing["after"]) == ["temperature_c", "throttling"]
