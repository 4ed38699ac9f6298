"""Recurrent networks written straight to ONNX: PyTorch's exporter takes longer than a small fit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.export.deep.convert import onnx_format


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    input = "steps"

    def __init__(self, input_shape: tuple[int, ...]) -> None:
        self._input_shape = input_shape
        self._constants: list[onnx.TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []

    def add(self, operation: str, *inputs: str | Array, skip: int = 0, **attributes: Any) -> str:
        """An input is an earlier result or a constant. `skip` leaves out the first outputs."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"result{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [""] * skip + [result], **attributes))
        return result

    def scaled(self, values: str, centre: Array, gain: Any) -> str:
        return self.add("Mul", self.add("Sub", values, centre), np.asarray(gain, np.float32))

    def linear(self, values: str, layer: Any) -> str:
        product = self.add("MatMul", values, _as_array(layer.weight).T)
        return self.add("Add", product, _as_array(layer.bias))

    def lstms(self, values: str, layers: Iterable[nn.Module], step_count: int) -> str:
        """One clip through one-layer LSTMs, to the last one's final states, shape (1, width)."""
        layers = list(layers)
        for layer in layers:
            parts = list(map(_onnx_gates, layer.parameters()))
            weights, recurrent, *biases = (np.stack(parts[kind::4]) for kind in range(4))
            values = self.add(
                "LSTM",
                self.add("Reshape", values, np.array([step_count, 1, -1])),
                *(weights, recurrent, np.concatenate(biases, axis=1)),
                skip=int(layer is layers[-1]),
                hidden_size=recurrent.shape[2],
                direction="bidirectional" if len(weights) == 2 else "forward",
            )
        return self.add("Reshape", values, np.array([1, -1]))

    def members(self, name: str, output: str, width: int, *, keep_float: bool) -> dict[str, bytes]:
        inlet = helper.make_tensor_value_info(self.input, onnx.TensorProto.FLOAT, self._input_shape)
        outlet = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, width])
        model = helper.make_model(
            helper.make_graph(self._nodes, name, [inlet], [outlet], self._constants),
            ir_version=onnx_format.IR_VERSION,
            opset_imports=[helper.make_opsetid("", onnx_format.OPSET)],
        )
        members = {INT8.member(name): onnx_format.dynamic_int8_onnx(model)}
        if keep_float:
            members[FLOAT.member(name)] = onnx_format.halved_onnx(model)
        return members

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, f"value{len(self._constants)}"))
        return str(self._constants[-1].name)


def _as_array(parameter: Tensor) -> Array:
    return parameter.detach().cpu().numpy()


def _onnx_gates(parameter: Tensor) -> Array:
    """PyTorch orders the gates input, forget, cell, output; ONNX input, output, forget, cell."""
    inlet, forget, cell, outlet = np.split(_as_array(parameter), 4)
    return np.concatenate([inlet, outlet, forget, cell])
