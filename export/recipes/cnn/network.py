"""The network of the `cnn` recipe: a pretrained one, taught a user's labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import FLOAT
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.export.deep.checkpoints import checkpoint_for
from edgefer.export.deep.classifier import TrainingSet, train_classifier
from edgefer.export.deep.layers import PreciseLinear, Standardize
from edgefer.export.deep.loop import seeded
from edgefer.export.deep.pretrained import TimmNetwork

HEAD_RATE_FACTOR = 10


def starting_network(
    settings: Mapping[str, Any], labels: list[str], *, pretrained: bool
) -> nn.Module:
    with seeded(settings["seed"]):
        if settings["backbone"] == EMBEDDED:
            return embedded_network(labels)
        name, size = settings["backbone"], settings["size"]
        return TimmNetwork(name, pretrained=pretrained, size=size, classes=len(labels))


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


def fine_tune(
    network: nn.Module, training_set: TrainingSet, settings: Mapping[str, Any], steps: int
) -> None:
    for parameter in network.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)
    *body, weights, bias = network.parameters()
    # The last layer has new labels to learn, and the rest has much to lose.
    factor = 1 if settings["variant"] == "paper" else HEAD_RATE_FACTOR
    groups = [{"params": body}, {"params": [weights, bias], "lr": factor * settings["rate"]}]
    optimizer = torch.optim.Adam(groups, settings["rate"])
    pictures = np.stack([image[len(image) // 2] for image, _ in training_set.faces])
    checkpoint = checkpoint_for(
        settings, pictures, training_set.targets, training_set.teacher_logits
    )
    train_classifier(
        network, optimizer, training_set, steps=steps, checkpoint=checkpoint, seed=settings["seed"]
    )
