import subprocess
import sys

import pytest
from click.testing import CliRunner

from edgefer.edge.cli import process
from edgefer.edge.cli.commands.bench import bench
from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.isolation import call_in_child


def test_only_a_child_that_is_set_up_runs_like_the_command(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    as_command = {"set_up": process.set_up_for_timing}
    assert call_in_child("os:getenv", key="OPENBLAS_NUM_THREADS") is None
    assert call_in_child("os:getenv", key="OPENBLAS_NUM_THREADS", **as_command) == "1"
    with pytest.raises(EdgeferError, match="scipy"):
        call_in_child("importlib:import_module", name="scipy", **as_command)


@pytest.mark.parametrize(("module", "flags"), [("benchmark", []), ("tuning", ["--tune"])])
def test_bench_sets_up_its_children(monkeypatch, module, flags):
    given = set()

    def record(function, *, set_up=None, **arguments):
        given.add(set_up)
        raise EdgeferError("not run")

    monkeypatch.setattr(f"edgefer.edge.tools.bench.{module}.call_in_child", record)
    CliRunner().invoke(bench, flags)
    assert given == {process.set_up_for_timing}


def test_the_library_leaves_the_process_alone(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    script = (
        "import os, edgefer; edgefer.Recognizer(); import scipy; "
        "os.write(2, ascii(os.getenv('OPENBLAS_NUM_THREADS')).encode())"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"None"
