"""A many-to-one stack of LSTMs: its training, and its export."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.arrays import Array
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.export.deep import onnx_export
from edgefer.export.deep.loop import fit

NAME = "lstm"
BATCH = 32
DROPOUT = 0.2
_SEEDING = threading.Lock()


@dataclass(frozen=True)
class Stack:
    """The widths of the LSTMs and of the dense layers after them, and how they are trained."""

    lstms: tuple[int, ...]
    denses: tuple[int, ...]
    rate: float
    epochs: int


class LstmNetwork(nn.Module):
    """From steps of shape (clips, steps, features) to the last dense layer's vector."""

    def __init__(self, stack: Stack, steps: Array, classes: int) -> None:
        super().__init__()
        self.centre = steps.mean(axis=(0, 1))
        self.gain = np.float32(1 / ((steps - self.centre).std() + 1e-6))
        widths = (steps.shape[2], *stack.lstms)
        self.lstms = nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in pairwise(widths))
        self.denses = nn.ModuleList(
            nn.Linear(a, b) for a, b in pairwise((widths[-1], *stack.denses))
        )
        self.classifier = nn.Linear(stack.denses[-1], classes)

    def forward(self, steps: Array, rng: np.random.Generator | None = None) -> Tensor:
        """Dropout draws from `rng`: folds that run side by side share PyTorch's generator."""
        values: Tensor = torch.from_numpy((steps - self.centre) * self.gain)
        for lstm in self.lstms:
            if rng is not None:
                kept = rng.random((len(values), 1, values.shape[2]), np.float32) > DROPOUT
                values = values * torch.from_numpy(kept) / (1 - DROPOUT)
            values = lstm(values)[0]
        values = values[:, -1]
        for dense in self.denses:
            values = torch.relu(dense(values))
        return values

    def vectors(self, steps: Array) -> Array:
        with torch.inference_mode():
            return np.concatenate(
                [self(steps[at : at + BATCH]).numpy() for at in range(0, len(steps), BATCH)]
            )


def train_lstm(stack: Stack, steps: Array, labels: Array, classes: int, seed: int) -> LstmNetwork:
    with _SEEDING:
        torch.manual_seed(seed)
        network = LstmNetwork(stack, steps, classes)
    weights = 1 / np.bincount(labels)[labels]

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(labels), BATCH, p=weights / weights.sum())
        logits = network.classifier(network(steps[chosen], rng))
        return functional.cross_entropy(
            logits, torch.from_numpy(labels[chosen]), label_smoothing=0.1
        )

    optimizer = torch.optim.Adam(network.parameters(), stack.rate, fused=True)
    fit(network, optimizer, batch_loss, steps=stack.epochs * -(-len(labels) // BATCH))
    return network


def export_lstm(network: LstmNetwork, step_count: int, *, keep_float: bool) -> dict[str, bytes]:
    """The graph is written out directly: PyTorch's exporter takes longer than a small fit does."""
    constants: list[onnx.TensorProto] = []
    nodes: list[onnx.NodeProto] = []

    def add(operation: str, *values: Array, skip: int = 0, **attributes: Any) -> None:
        """A node on the previous node's output, with `values` as its further inputs."""
        names = [f"value{len(constants) + place}" for place in range(len(values))]
        constants.extend(map(numpy_helper.from_array, values, names))
        source = nodes[-1].output[-1] if nodes else "steps"
        outputs = [*[""] * skip, f"result{len(nodes)}"]
        nodes.append(helper.make_node(operation, [source, *names], outputs, **attributes))

    add("Sub", network.centre)
    add("Mul", np.array(network.gain))
    for lstm in network.lstms:
        weights, recurrent, bias, recurrent_bias = (_onnx_gates(p) for p in lstm.parameters())
        add("Reshape", np.array([step_count, 1, -1]))
        biases = np.concatenate([bias, recurrent_bias], axis=1)
        is_last = lstm is network.lstms[-1]
        add("LSTM", weights, recurrent, biases, skip=int(is_last), hidden_size=recurrent.shape[2])
    add("Reshape", np.array([1, -1]))
    for dense in network.denses:
        weights, bias = (parameter.detach().numpy() for parameter in dense.parameters())
        add("MatMul", weights.T)
        add("Add", bias)
        add("Relu")
    ends: Sequence[tuple[str, list[int]]] = (
        ("steps", [1, step_count, len(network.centre)]),
        (nodes[-1].output[0], [1, len(bias)]),
    )
    inlet, outlet = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in ends)
    model = helper.make_model(
        helper.make_graph(nodes, NAME, [inlet], [outlet], constants),
        ir_version=onnx_export.IR_VERSION,
        opset_imports=[helper.make_opsetid("", onnx_export.OPSET)],
    )
    members = {INT8.member(NAME): onnx_export.dynamic_int8_onnx(model)}
    return members | ({FLOAT.member(NAME): onnx_export.halved_onnx(model)} if keep_float else {})


def _onnx_gates(parameter: Tensor) -> Array:
    """PyTorch orders the gates input, forget, cell, output; ONNX input, output, forget, cell."""
    inlet, forget, cell, outlet = np.split(parameter.detach().numpy(), 4)
    return np.concatenate([inlet, outlet, forget, cell])[None]
