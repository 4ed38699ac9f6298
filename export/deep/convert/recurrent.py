"""Exporting a network that reads a sequence of feature vectors, such as an LSTM."""

import copy

import torch
from torch import nn

from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.export.deep.convert import onnx_format


def export_recurrent(
    name: str, network: nn.Module, shape: tuple[int, int], *, keep_float: bool
) -> dict[str, bytes]:
    """The members for an artifact. `shape` is one clip's: (steps, features).

    The recipe checks the whole artifact against PyTorch, so there is no check here.
    """
    model = onnx_format.to_onnx(copy.deepcopy(network).cpu(), torch.zeros(1, *shape))
    members = {INT8.member(name): onnx_format.dynamic_int8_onnx(model)}
    if keep_float:
        members[FLOAT.member(name)] = onnx_format.halved_onnx(model)
    return members
