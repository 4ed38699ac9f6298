"""PyTorch networks to `.tflite` files. Needs the `tflite` extra."""

import litert_torch
import numpy as np
import torch
from ai_edge_quantizer import qtyping, quantizer
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array

_HEAVY = (qtyping.TFLOperationName.CONV_2D, qtyping.TFLOperationName.FULLY_CONNECTED)


class _ChannelsLast(nn.Module):
    """LiteRT's own order. Any other leaves reshapes in the graph that fix the picture's size."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        output: Tensor = self.network(pixels.permute(0, 3, 1, 2))
        return output.permute(0, 2, 3, 1) if output.ndim == 4 else output


def to_tflite(network: nn.Module, sample: Array) -> bytes:
    """It takes float32 pixels of shape (1, height, width, 1)."""
    pixels = torch.from_numpy(sample[None, ..., None]).float()
    return bytes(litert_torch.convert(_ChannelsLast(network).eval(), (pixels,)).model_content())


def halved_tflite(content: bytes) -> bytes:
    """Weights stored as float16, and widened on loading."""
    tool = quantizer.Quantizer(bytearray(content))
    for operation in _HEAVY:
        tool.add_weight_only_config(".*", operation, 16, algorithm_key="float_casting")
    return bytes(tool.quantize().quantized_model)


def int8_tflite(content: bytes, samples: Array) -> bytes:
    tool = quantizer.Quantizer(bytearray(content))
    for operation in (*_HEAVY, qtyping.TFLOperationName.PAD):
        tool.add_static_config(".*", operation, activation_num_bits=8, weight_num_bits=8)
    inputs = [{"args_0": sample[None, ..., None].astype(np.float32)} for sample in samples]
    return bytes(tool.quantize(tool.calibrate({"serving_default": inputs})).quantized_model)
