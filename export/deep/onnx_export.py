"""PyTorch networks to compact ONNX files that every supported onnxruntime loads."""

import copy
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from edgefer.edge.arrays import Array
from edgefer.edge.artifact import Artifact
from edgefer.edge.engine import Engine
from edgefer.edge.errors import ModelError

IR_VERSION = 8  # the onnx package's own default is newer than any onnxruntime reads
OPSET = 18
SMALLEST_HALVED = 1024
PARITY_TOLERANCE = 0.01


class _FromBytes(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        output: Tensor = self.network(pixels.float())
        return output


def to_onnx(network: nn.Module, samples: Array, *, any_size: bool = False) -> bytes:
    """Export a network on grey pictures, and check it against PyTorch on `samples`.

    The result takes uint8 pixels of shape (1, 1, height, width). Weights are stored as float16,
    which halves the file; onnxruntime widens them once, on loading.
    """
    module = _FromBytes(copy.deepcopy(network)).eval()
    for parameter in module.parameters():
        parameter.data = parameter.data.contiguous()
    pixels = torch.from_numpy(samples[:, None])
    free = torch.export.Dim.AUTO
    program = torch.onnx.export(
        module,
        (pixels[:1],),
        dynamic_shapes=({2: free, 3: free},) if any_size else None,
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    model.ir_version = IR_VERSION
    _strip_provenance(model)
    _halve_weights(model.graph)
    content: bytes = model.SerializeToString()

    run = Engine().load(Artifact("", "", networks={"network.onnx": content}), "network")
    with torch.inference_mode():
        expected = module(pixels).numpy()
    error = np.abs(np.stack([run(sample[None]) for sample in samples]) - expected).max()
    if error > PARITY_TOLERANCE * np.abs(expected).max():
        raise ModelError(f"the exported network differs from the trained one by {error:.3g}")
    return content


def _strip_provenance(model: onnx.ModelProto) -> None:
    """The exporter records stack traces, which hold paths of the machine that trained."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def _halve_weights(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= SMALLEST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
