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
    output = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, len(bias)])
    graph.output[0].CopyFrom(output)
    return bytes(model.SerializeToString())


def with_offsets(content: bytes, offsets: dict[str, Array]) -> bytes:
    """The network with a constant added to each of the named outputs."""
    model = onnx.load_from_string(content)
    graph = model.graph
    for name, offset in offsets.items():
        # The sum takes over the output's name, so the value before it needs another.
        for node in graph.node:
            for names in (node.input, node.output):
                names[:] = [f"{name}.raw" if each == name else each for each in names]
        graph.initializer.append(numpy_helper.from_array(offset, f"{name}.offset"))
        graph.node.append(helper.make_node("Add", [f"{name}.raw", f"{name}.offset"], [name]))
    return bytes(model.SerializeToString())


def with_unshared_dense_inputs(content: bytes) -> bytes:
    """A Concat that shares a dense layer's quantized input reads the value before quantization.

    Otherwise onnxruntime on x86 would dequantize that layer's weights on every call.
    """
    model = onnx.load_from_string(content)
    nodes = model.graph.node
    dense_inputs = {node.input[0] for node in nodes if node.op_type == "Gemm"}
    for node in nodes:
        if node.op_type == "Concat":
            node.input[:] = [
                name.removesuffix("_DequantizeLinear_Output") if name in dense_inputs else name
                for name in node.input
            ]
    return bytes(model.SerializeToString())


def last_linear(content: bytes) -> tuple[Array, Array]:
    """The weights and bias that `with_linear` added."""
    arrays = {t.name: t for t in onnx.load_from_string(content).graph.initializer}
    weights, bias = (numpy_helper.to_array(arrays[name]) for name in ("last.half", "last.bias"))
    return weights.astype(np.float32), bias
