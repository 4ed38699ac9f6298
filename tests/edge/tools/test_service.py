import os
import socket
import subprocess

import pytest
from fake_board import pretend
from support import cli, needs, running_cli

from edgefer.edge.tools import service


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


@pytest.mark.parametrize(
    ("model", "compatible", "is_jetson"),
    [
        ("NVIDIA Jetson Orin NX Developer Kit", "nvidia,p3767-0000\0nvidia,tegra234\0", True),
        ("A carrier board's own name", "nvidia,p3668-0001\0nvidia,tegra194\0", True),
        ("Raspberry Pi 5 Model B Rev 1.0", "raspberrypi,5-model-b\0brcm,bcm2712\0", False),
    ],
)
def test_the_unit_leaves_argus_in_reach_on_any_jetson(
    monkeypatch, tmp_path, model, compatible, is_jetson
):
    files = {"proc/device-tree/model": model, "proc/device-tree/compatible": compatible}
    pretend(monkeypatch, tmp_path, **files)
    unit = service.unit_text(service.CONFIG, "pi")
    assert ("PrivateTmp=yes" in unit) != is_jetson
    assert ("DevicePolicy=closed" in unit) != is_jetson


def test_gstreamers_registry_lies_in_the_writable_cache_folder():
    unit = service.unit_text(service.CONFIG, "pi")
    assert "\nCacheDirectory=edgefer\n" in unit
    assert "\nEnvironment=GST_REGISTRY=/var/cache/edgefer/" in unit
