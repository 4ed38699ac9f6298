"""The embedded network in PyTorch, for the `cnn` recipe to fine-tune."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import FLOAT
from edgefer.export.deep.layers import PreciseLinear, Standardize


def embedded_network(labels: list[str]) -> nn.Sequential:
    """`default`, read back from its ONNX file. A label that it knows starts from its own row."""
    default = load_artifact("default")
    graph = onnx.load_from_string(default.networks[FLOAT.member("expression")]).graph
    stored = {t.name.removesuffix(".narrow"): numpy_helper.to_array(t) for t in graph.initializer}
    heavy = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    layers: list[nn.Module] = [Standardize()]
    for node in heavy:
        weights, bias = (stored[name].astype(np.float32) for name in node.input[1:])
        if node.op_type == "Conv":
            stride, padding = (
                helper.get_node_attr_value(node, key)[0] for key in ("strides", "pads")
            )
            layer = nn.Conv2d(weights.shape[1], len(weights), weights.shape[2], stride, padding)
            layers += [_filled(layer, weights, bias), nn.ReLU(inplace=True)]
        elif node is not heavy[-1]:
            dense = _filled(nn.Linear(*weights.shape[::-1]), weights, bias)
            layers += [nn.Flatten(), dense, nn.ReLU()]
    known = np.equal.outer(np.array(labels), default.labels).astype(np.float32)
    known[~known.any(axis=1)] = 1 / len(default.labels)
    bias = known @ (bias + default.arrays["logit_offsets"])
    last = _filled(PreciseLinear(weights.shape[1], len(labels)), known @ weights, bias)
    return nn.Sequential(*layers, last)


def _filled(layer: nn.Module, weights: Array, bias: Array) -> nn.Module:
    layer.load_state_dict({"weight": torch.from_numpy(weights), "bias": torch.from_numpy(bias)})
    return layer
