"""Which outside modules the device's code may import.

The order of edgefer's own packages is held by import-linter, under contracts in pyproject.toml.
"""

import ast
import subprocess
import sys

import pytest
from support import ROOT

KERNELS = {"llvmlite", "numba", "numpy"}
EDGE = {"av", "click", "cv2", "numpy", "onnxruntime", "paho", "rich", "tomli", "tomllib"}
EDGE |= {"bottle", "waitress"}
# These are allowed only inside functions, so that the base install runs without them.
OPTIONAL = {"ai_edge_litert", "dlib", "tflite_runtime"}
NOT_ON_WINDOWS = {"fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty"}


def imported_packages(nodes):
    packages = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            packages |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            packages.add(node.module.partition(".")[0])
    return packages


def modules_in(folder):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    return {path: ast.parse(path.read_text()) for path in paths}


@pytest.mark.parametrize(
    ("folder", "required", "optional"), [("kernels", KERNELS, set()), ("edge", EDGE, OPTIONAL)]
)
def test_device_code_imports_no_training_library(folder, required, optional):
    allowed = {"edgefer", *sys.stdlib_module_names, *required}
    for path, module in modules_in(folder).items():
        assert imported_packages(ast.walk(module)) - allowed <= optional, path
        assert imported_packages(module.body) <= allowed, path


@pytest.mark.parametrize("folder", ["kernels", "edge", "export"])
def test_no_module_needs_a_unix_module_to_load(folder):
    for path, module in modules_in(folder).items():
        assert not imported_packages(module.body) & NOT_ON_WINDOWS, path


def test_the_library_recognizes_without_the_unix_modules():
    script = f"""
import sys
sys.modules.update(dict.fromkeys({NOT_ON_WINDOWS}))
import edgefer
from edgefer.edge.device import board
from edgefer.edge.sources.opening import DEMO_CLIP
board.available_memory_mb()
board.peak_memory_mb()
with edgefer.frames(DEMO_CLIP) as frames:
    print(edgefer.Recognizer().process(next(frames)).faces[0].label)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "neutral\n"
