import subprocess
import sys

import numba
import pytest

from edgefer.kernels.disk_cache import LAST_TESTED_NUMBA

SCRIPT = """
import sys
from edgefer import kernels
print(kernels.pair_distances([[[0, 0], [3, 4]]], [[0, 1]])[0, 0], "numba.np.linalg" in sys.modules)
"""
OWN_FUNCTION = "import numba, numpy; print(numba.njit(lambda: numpy.ones(3).sum())())"


def run(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.skipif(numba.version_info.short > LAST_TESTED_NUMBA, reason="numba loads the kernels")
def test_compiling_is_announced_and_a_cached_kernel_needs_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first = run(SCRIPT)
    assert first.stdout == "5.0 True\n"
    assert first.stderr.count("compiling kernels") == 1
    # A program's own functions still compile afterwards, and are not taken for ours.
    second = run(SCRIPT + OWN_FUNCTION)
    assert (second.stdout, second.stderr) == ("5.0 False\n3.0\n", "")
