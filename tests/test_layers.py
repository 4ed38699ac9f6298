"""Each folder imports only what the architecture allows it."""

import ast
import sys

import pytest
from support import ROOT

KERNELS = {"numpy", "numba", "edgefer.kernels"}
EDGE = {
    "numpy",
    "cv2",
    "onnxruntime",
    "click",
    "rich",
    "edgefer.edge",
    "edgefer.kernels",
    "edgefer.firmware_configs",
    "paho",
    "tomli",
    "tomllib",
}
# Allowed inside functions only, so that the base install runs without them.
LATE = {
    "edge": {"edgefer", "dlib", "ai_edge_litert", "tflite_runtime"},
    "edge/cli": {"edgefer.export"},
}


def imports(path):
    """Each imported package or part of edgefer, and whether it is imported inside a function."""
    tree = ast.parse(path.read_text())
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    late = {node for function in functions for node in ast.walk(function)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = [
                    *filter(None, getattr(node, "module", "").split(".")),
                    *alias.name.split("."),
                ]
                if parts[0] not in sys.stdlib_module_names:
                    yield ".".join(parts[: 2 if parts[0] == "edgefer" else 1]), node in late


@pytest.mark.parametrize(("folder", "allowed"), [("kernels", KERNELS), ("edge", EDGE)])
def test_imports_follow_the_arrows(folder, allowed):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        late = set().union(*(names for at, names in LATE.items() if path.is_relative_to(ROOT / at)))
        for name, is_late in imports(path):
            assert name in allowed or (is_late and name in late), f"{path} imports {name}"
