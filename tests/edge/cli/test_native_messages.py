import os
import signal
import subprocess
import sys

import pytest

from edgefer.edge.cli.native_messages import TAIL_BYTES, TAIL_LINES

# The real entry point, with a command that writes to descriptor 2 as a native library would.
SCRIPT = """
import ctypes, os, resource, sys, time
from edgefer.edge.cli import main, native_messages

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
native_messages.TRIM_INTERVAL_S = 0.01

@main.edgefer.command()
def trial():
    os.write(2, b"old noise\\n" * 5000 + b"cannot open rtsp://me:hunter22@camera/live\\n")
    {ending}

sys.argv[1:] = ["trial"]
main.main()
"""


def command(ending):
    return [sys.executable, "-c", SCRIPT.format(ending=ending)]


def run(ending):
    return subprocess.run(command(ending), capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("ending", "status", "cause"),
    [
        ("ctypes.string_at(0)", -signal.SIGSEGV, "crashed: Segmentation fault"),
        ("os.abort()", -signal.SIGABRT, "in trial"),
        ("ctypes.CDLL(None).exit(3)", 3, ""),
        ("raise KeyError('lost')", 1, "KeyError"),
    ],
)
def test_a_failure_shows_the_last_messages_without_passwords(ending, status, cause):
    finished = run(ending)
    assert finished.returncode == status
    assert "cannot open rtsp://camera/live" in finished.stderr
    assert cause in finished.stderr
    assert "hunter22" not in finished.stderr
    assert finished.stderr.count("old noise") == TAIL_LINES - 1


def test_success_shows_nothing():
    finished = run("pass")
    assert (finished.returncode, finished.stderr) == (0, "")


def test_the_report_is_written_before_the_crashed_process_is_gone(tmp_path):
    """systemd kills whatever is left at that moment."""
    with (tmp_path / "log").open("w") as log:
        subprocess.run(command("os.abort()"), stderr=log, timeout=120)
        assert "crashed: Aborted" in (tmp_path / "log").read_text()


def test_the_end_of_an_overlong_url_is_not_shown():
    finished = run(f"os.write(2, b'rtsp://' + b'u' * {TAIL_BYTES} + b':hunter22@a\\n'); os.abort()")
    assert "crashed" in finished.stderr
    assert "hunter22" not in finished.stderr


def test_captured_messages_do_not_pile_up():
    finished = run(f"while os.fstat(2).st_size > {TAIL_BYTES}: time.sleep(0.01)")
    assert finished.returncode == 0


def test_debugging_hides_nothing():
    environment = os.environ | {"EDGEFER_DEBUG": "1"}
    finished = subprocess.run(command("pass"), capture_output=True, text=True, env=environment)
    assert finished.stderr.count("old noise") == 5000
