"""PyTorch networks to compact ONNX files that every supported onnxruntime loads."""

import math
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from onnx import helper, numpy_helper
from onnxruntime import quantization
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import channels_first
from edgefer.export.deep.convert.outputs import Operation, last_layers, named
from edgefer.export.deep.exclusion import exporting

IR_VERSION = 8  # The onnx package's own default is newer than any onnxruntime reads.
OPSET = 18
MIN_NARROWED = 1024
MIN_QUANTIZED = 16384
WEIGHTED = ("Conv", "Gemm")


class _Exportable(nn.Module):
    """It takes pixels as bytes, which saves the caller a conversion, and returns a tuple."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, values: Tensor) -> tuple[Tensor, ...]:
        return tuple(named(self.network(values.float())).values())


def to_onnx(network: nn.Module, example: Tensor, *, any_size: bool = False) -> onnx.ModelProto:
    """The file takes inputs of the type and shape of `example`, a batch of one.

    With `any_size`, the height and width of the picture are left open.
    """
    free = torch.export.Dim.AUTO
    with exporting():
        program = torch.onnx.export(
            _Exportable(network).eval(),
            (example,),
            output_names=list(named(network(example.float()))),
            dynamic_shapes=({2: free, 3: free},) if any_size else None,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    if any(isinstance(layer, nn.LSTM) for layer in network.modules()):
        # The exporter adds nodes that reorder an LSTM's gates. Quantization needs them folded.
        onnxscript.optimizer.optimize(
            program.model, input_size_limit=sys.maxsize, output_size_limit=sys.maxsize
        )
    model: onnx.ModelProto = program.model_proto
    model.ir_version = IR_VERSION
    # The exporter records stack traces, which hold paths of the machine that trained.
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model


def halved_onnx(model: onnx.ModelProto) -> bytes:
    """Weights stored as float16, and widened on loading."""
    return _narrowed(model, lambda values: (values.astype(np.float16), None))


def int8_weights_onnx(model: onnx.ModelProto) -> bytes:
    """Weights stored as int8 with a scale for each row, and widened on loading."""

    def quantize(values: Array) -> tuple[Array, Array | None]:
        # Small layers, such as depthwise ones, lose the most accuracy and save the least space.
        if values.size < MIN_QUANTIZED or values.size < 32 * len(values):
            return values.astype(np.float16), None
        others = tuple(range(1, values.ndim))
        scales = np.abs(values).max(axis=others, keepdims=True) / 127 + np.float32(1e-30)
        return np.rint(values / scales).astype(np.int8), scales

    return _narrowed(model, quantize)


def _narrowed(
    model: onnx.ModelProto, narrow: Callable[[Array], tuple[Array, Array | None]]
) -> bytes:
    model = onnx.load_from_string(model.SerializeToString())
    graph = model.graph
    for tensor in list(graph.initializer):
        name = tensor.name
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size >= MIN_NARROWED:
            stored, scales = narrow(values)
            tensor.CopyFrom(numpy_helper.from_array(stored, f"{name}.narrow"))
            if scales is not None:
                graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scale"))
                parts = [f"{name}.whole", f"{name}.scale"]
                graph.node.insert(0, helper.make_node("Mul", parts, [name]))
                name = parts[0]
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
    return bytes(model.SerializeToString())


class _Samples:
    """Calibration data, in the form that onnxruntime's quantizer reads."""

    def __init__(self, name: str, samples: Array) -> None:
        self._inputs = ({name: channels_first(sample)[None]} for sample in samples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def int8_onnx(model: onnx.ModelProto, samples: Array, *, float_output: bool = True) -> bytes:
    """Static quantization, for convolutions. The first layer always stays in float.

    With `float_output` each output's last layer does too, because one 8-bit scale cannot serve
    values of different kinds.
    """
    graph = model.graph
    operations = [Operation(n.name, n.op_type in WEIGHTED, n.input, n.output) for n in graph.node]
    in_float = [next(operation.name for operation in operations if operation.has_weights)]
    if float_output:
        in_float += last_layers(operations, [output.name for output in graph.output])
    # Only a residual block's sum is quantized, which keeps the convolutions around it in int8.
    rectified = {node.input[0] for node in graph.node if node.op_type == "Relu"}
    convolved = {node.output[0] for node in graph.node if node.op_type == "Conv"}
    in_float += [
        node.name
        for node in graph.node
        if node.op_type == "Add" and not (node.output[0] in rectified and convolved & {*node.input})
    ]
    return _quantized(
        quantization.quantize_static,
        model,
        calibration_data_reader=_Samples(graph.input[0].name, samples),
        op_types_to_quantize=["Add", "Conv", "Gemm", "Relu", "MaxPool"],
        nodes_to_exclude=in_float,
        # On x86, onnxruntime leaves a layer in float if its signed input or output has two readers.
        activation_type=quantization.QuantType["QUInt8" if _has_branches(graph) else "QInt8"],
        # If a dense layer's result were quantized and had several readers, onnxruntime on x86
        # would not fuse the layer, and would dequantize its weights on every call.
        extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
    )


def has_sequence_layers(model: onnx.ModelProto) -> bool:
    """Whether large dense layers are applied at many places, as in a transformer."""
    graph = model.graph
    large = {tensor.name for tensor in graph.initializer if math.prod(tensor.dims) >= MIN_QUANTIZED}
    return any(node.op_type == "MatMul" and node.input[1] in large for node in graph.node)


def _has_branches(graph: onnx.GraphProto) -> bool:
    """Whether a convolution shares its input with another node."""
    readers = Counter(name for node in graph.node for name in node.input)
    return any(readers[node.input[0]] > 1 for node in graph.node if node.op_type == "Conv")


def dynamic_int8_onnx(model: onnx.ModelProto) -> bytes:
    """Dynamic quantization, for LSTMs and dense layers."""
    return _quantized(quantization.quantize_dynamic, model, op_types_to_quantize=["LSTM", "MatMul"])


def _quantized(quantize: Callable[..., None], model: onnx.ModelProto, **options: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "float.onnx")
        target = Path(folder, "int8.onnx")
        onnx.save(model, source)
        # x86 without VNNI adds pairs of products in 16 bits, which weights of full range overflow.
        quantize(source, target, per_channel=True, reduce_range=True, **options)
        return target.read_bytes()
