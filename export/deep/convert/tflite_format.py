"""PyTorch networks to `.tflite` files. Needs the `tflite` extra."""

import re

import litert_torch
import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import qtyping, quantizer
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array
from edgefer.export.deep.convert.outputs import Operation, last_layers, named

WEIGHTED = (qtyping.TFLOperationName.CONV_2D, qtyping.TFLOperationName.FULLY_CONNECTED)


class _ChannelsLast(nn.Module):
    """Use LiteRT's axis order. Any other leaves reshapes that fix the picture's size."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        outputs = named(self.network(pixels.permute(0, 3, 1, 2)))
        return {
            name: output.permute(0, 2, 3, 1) if output.ndim == 4 else output
            for name, output in outputs.items()
        }


def to_tflite(network: nn.Module, sample: Array) -> bytes:
    """The file takes float32 pixels of shape (1, height, width, channels)."""
    pixels = torch.from_numpy(np.atleast_3d(sample)[None]).float()
    return bytes(litert_torch.convert(_ChannelsLast(network).eval(), (pixels,)).model_content())


def halved_tflite(content: bytes) -> bytes:
    """Weights stored as float16, and widened on loading."""
    tool = quantizer.Quantizer(bytearray(content))
    for operation in WEIGHTED:
        tool.add_weight_only_config(".*", operation, 16, algorithm_key="float_casting")
    return bytes(tool.quantize().quantized_model)


def int8_tflite(content: bytes, samples: Array, *, float_output: bool = True) -> bytes:
    """Static quantization. With `float_output`, each output's last layer stays in float."""
    tool = quantizer.Quantizer(bytearray(content))
    for operation in (*WEIGHTED, qtyping.TFLOperationName.PAD):
        tool.add_static_config(".*", operation, activation_num_bits=8, weight_num_bits=8)
    for layer in _last_layers(content) if float_output else ():
        tool.update_quantization_recipe(
            f"^{re.escape(layer)};?$",
            qtyping.TFLOperationName.ALL_SUPPORTED,
            algorithm_key="no_quantize",
        )
    inputs = [{"args_0": np.atleast_3d(sample)[None].astype(np.float32)} for sample in samples]
    return bytes(tool.quantize(tool.calibrate({"serving_default": inputs})).quantized_model)


def _last_layers(content: bytes) -> list[str]:
    """The quantizer knows an operation by the name of the tensor that it writes."""
    interpreter = Interpreter(model_content=content)
    names = {tensor["index"]: tensor["name"] for tensor in interpreter.get_tensor_details()}
    operations = [
        Operation(names[op["outputs"][0]], op["op_name"] in WEIGHTED, op["inputs"], op["outputs"])
        for op in interpreter._get_ops_details()
    ]
    return last_layers(operations, [output["index"] for output in interpreter.get_output_details()])
