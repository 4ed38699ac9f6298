"""Changes to finished ONNX networks. These need no PyTorch."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgefer.edge.core.arrays import Array


def with_linear(content: bytes, weights: Array, bias: Array) -> bytes:
    """The network with one more dense layer, whose `weights` are stored as float16."""
    model = onnx.load_from_string(content)
    graph = model.graph
    for name, values in (("last.half", weights.astype(np.float16)), ("last.bias", bias)):
        graph.initializer.append(numpy_helper.from_array(values, name))
    graph.node.append(helper.make_node("Cast", ["last.half"], ["last"], to=onnx.TensorProto.FLOAT))
    graph.node.append(helper.make_node("Gemm", [graph.output[0].name, "last", "last.bias"], ["y"]))
    return _ending_in(model, "y", len(bias))


def with_offset(content: bytes, offset: Array) -> bytes:
    """The network with a constant added to its output."""
    model = onnx.load_from_string(content)
    model.graph.initializer.append(numpy_helper.from_array(offset, "offset"))
    model.graph.node.append(
        helper.make_node("Add", [model.graph.output[0].name, "offset"], ["sum"])
    )
    return _ending_in(model, "sum", len(offset))


def _ending_in(model: onnx.ModelProto, name: str, width: int) -> bytes:
    outlet = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, width])
    model.graph.output[0].CopyFrom(outlet)
    return bytes(model.SerializeToString())


def last_linear(content: bytes) -> tuple[Array, Array]:
    """The weights and bias that `with_linear` added."""
    arrays = {t.name: t for t in onnx.load_from_string(content).graph.initializer}
    weights, bias = (numpy_helper.to_array(arrays[name]) for name in ("last.half", "last.bias"))
    return weights.astype(np.float32), bias
