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


def test_versions_include_the_video_library():
    assert {"python", "av", "numpy", "onnxruntime"} <= board.versions().keys()
