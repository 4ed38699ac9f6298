import pytest
from fake_board import pretend

from edgefer.edge.device import board


@pytest.mark.parametrize(("limit", "expected_mb"), [("unlimited", 1024), ("500000000", 500)])
def test_available_memory_respects_the_process_limit(monkeypatch, tmp_path, limit, expected_mb):
    files = {
        "proc/meminfo": "MemTotal: 4000000 kB\nMemAvailable:  1000000 kB\n",
        "proc/self/limits": f"Max address space         {limit}            900000000   bytes\n",
    }
    pretend(monkeypatch, tmp_path, **files)
    assert board.available_memory_mb() == expected_mb


@pytest.mark.parametrize(("limit", "expected_mb"), [("max", 1024), ("300000000", 300)])
def test_available_memory_respects_a_container(monkeypatch, tmp_path, limit, expected_mb):
    files = {
        "proc/meminfo": "MemAvailable:  1000000 kB\n",
        "proc/self/cgroup": "0::/system.slice/a.service\n",
        "sys/fs/cgroup/system.slice/a.service/memory.max": f"{limit}\n",
    }
    pretend(monkeypatch, tmp_path, **files)
    assert board.available_memory_mb() == expected_mb


def test_versions_include_the_video_library():
    assert {"python", "av", "numpy", "onnxruntime"} <= board.versions().keys()
