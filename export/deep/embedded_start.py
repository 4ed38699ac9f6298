"""`default` in PyTorch, for a recipe to fine-tune or build on."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import UsageError
from edgefer.edge.engines.engine import FLOAT
from edgefer.export.deep.layers import PreciseLinear, Standardize

STAGE_WIDTHS = (32, 64, 96, 128)
"""The channels after each stage of convolutions. Each stage halves the picture."""
NEW_LAYER_RATE_FACTOR = 10


class Pretrained(nn.Sequential):
    """Layers that have learned already, and so should change slowly."""


def embedded_size(asked: int | None) -> int:
    size: int = load_artifact("default").preprocessing["size"]
    if asked not in (None, size):
        raise UsageError(f"the embedded network's size is {size}", hint="leave size out")
    return size


def embedded_network(labels: list[str]) -> nn.Sequential:
    """`default`, read back from its ONNX file: four stages, the dense layer and the last layer.

    A label that it knows starts from its own row.
    """
    default = load_artifact("default")
    graph = onnx.load_from_string(default.networks[FLOAT.member("expression")]).graph
    stored = {t.name.removesuffix(".narrow"): numpy_helper.to_array(t) for t in graph.initializer}
    heavy = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    parts: list[Pretrained] = []
    for node in heavy:
        weights, bias = (stored[name].astype(np.float32) for name in node.input[1:])
        if node.op_type == "Conv":
            stride, padding = (
                helper.get_node_attr_value(node, key)[0] for key in ("strides", "pads")
            )
            if stride > 1:
                parts.append(Pretrained())
            layer = nn.Conv2d(weights.shape[1], len(weights), weights.shape[2], stride, padding)
            parts[-1].extend([_filled(layer, weights, bias), nn.ReLU(inplace=True)])
        elif node is not heavy[-1]:
            dense = _filled(nn.Linear(*weights.shape[::-1]), weights, bias)
            parts.append(Pretrained(nn.Flatten(), dense, nn.ReLU()))
    parts[0].insert(0, Standardize())
    known = np.equal.outer(np.array(labels), default.labels).astype(np.float32)
    known[~known.any(axis=1)] = 1 / len(default.labels)
    bias = known @ (bias + default.arrays["logit_offsets"])
    last = _filled(PreciseLinear(weights.shape[1], len(labels)), known @ weights, bias)
    return nn.Sequential(*parts, last)


def _filled(layer: nn.Module, weights: Array, bias: Array) -> nn.Module:
    layer.load_state_dict({"weight": torch.from_numpy(weights), "bias": torch.from_numpy(bias)})
    return layer


def rate_groups(network: nn.Module, rate: float) -> list[dict[str, object]]:
    """An optimizer's groups: `Pretrained` layers learn at `rate`, and those beside them faster."""
    parts = [part for part in network.modules() if isinstance(part, Pretrained)]
    old = {id(parameter): parameter for part in parts for parameter in part.parameters()}
    new = [parameter for parameter in network.parameters() if id(parameter) not in old]
    if not old:
        return [{"params": new, "lr": rate}]
    return [
        {"params": list(old.values()), "lr": rate},
        {"params": new, "lr": NEW_LAYER_RATE_FACTOR * rate},
    ]


class WithFeatures(nn.Module):
    """The logits and, after them, what the first `depth` parts give, which enrolment compares."""

    def __init__(self, network: nn.Sequential, depth: int) -> None:
        super().__init__()
        self.trunk = network[:depth]
        self.head = network[depth:]

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.trunk(pixels).flatten(1)
        return torch.cat([self.head(features), features], 1)
