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
    "edgefer",
    "paho",
    "tomli",
    "tomllib",
}
# Allowed inside functions only, so that the base install runs without them.
LATE = {"edge": {"dlib", "ai_edge_litert", "tflite_runtime"}, "edge/cli": {"edgefer.export"}}


def imports(path):
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            )
            for parts in (name.split(".") for name in names):
                if parts[0] not in sys.stdlib_module_names:
                    yield (
                        ".".join(parts[: 2 if parts[0] == "edgefer" else 1]),
                        node not in tree.body,
                    )


@pytest.mark.parametrize(("folder", "allowed"), [("kernels", KERNELS), ("edge", EDGE)])
def test_imports_follow_the_arrows(folder, allowed):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        late = set().union(*(names for at, names in LATE.items() if path.is_relative_to(ROOT / at)))
        for name, is_late in imports(path):
            assert name in allowed or (is_late and name in late), f"{path} imports {name}"
