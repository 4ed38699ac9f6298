import pytest

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.isolation import call_in_child


def test_an_error_keeps_its_problem_and_hint():
    with pytest.raises(EdgeferError) as raised:
        call_in_child("edgefer.edge.artifact:existing_artifact", model="a; b.efm")
    assert raised.value.problem == "no model a; b.efm"
    assert raised.value.hint.startswith("give an .efm file")


def test_a_crash_is_named_with_the_last_message(monkeypatch, tmp_path):
    (tmp_path / "crashing.py").write_text(
        "import os\nos.write(2, b'lost rtsp://me:hunter22@camera/live')\nos.kill(os.getpid(), 9)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with pytest.raises(EdgeferError, match=r"it crashed: Killed \(lost rtsp://camera/live\)"):
        call_in_child("crashing:anything")
