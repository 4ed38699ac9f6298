"""Building blocks of the small networks. Plain convolutions run fastest in every engine."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from timm.layers.squeeze_excite import SEModule
from timm.models.resnet import BasicBlock, downsample_conv
from torch import Tensor, nn

from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.edge.models.photo.network import LANDMARK_STEPS

_Layer = TypeVar("_Layer", bound=nn.Module)
OPEN_GATE = 3.0
"""The bias of a new sigmoid gate. It lets 95% through, so pretrained layers after it still work."""


class Standardize(nn.Module):
    """Zero mean and unit spread for each crop, so that exposure does not matter."""

    def forward(self, pixels: Tensor) -> Tensor:
        centred = pixels - pixels.mean((2, 3), keepdim=True)
        # The floor keeps the sensor noise of a blank crop from being blown up.
        return centred / torch.sqrt((centred * centred).mean((2, 3), keepdim=True) + 4.0)


def convolutions(channels: int, plan: Sequence[tuple[int, int, int]]) -> nn.Sequential:
    """Convolution, batch norm and ReLU for each (output channels, kernel, stride) of `plan`."""
    layers: list[nn.Module] = []
    for width, kernel, stride in plan:
        convolution = nn.Conv2d(channels, width, kernel, stride, (kernel - 1) // 2, bias=False)
        convolution.weight.data = convolution.weight.data.to(memory_format=torch.channels_last)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        channels = width
    return nn.Sequential(*layers)


def dropped(values: Tensor, share: float, rng: np.random.Generator | None) -> Tensor:
    """Dropout with one mask for all steps of a sequence. Without `rng`, nothing is dropped.

    PyTorch's own generator would be shared by folds that run side by side, and lost on resuming.
    """
    if rng is None:
        return values
    shape = (len(values), *[1] * (values.ndim - 2), values.shape[-1])
    return values * torch.from_numpy(rng.random(shape, np.float32) > share).to(values) / (1 - share)


def dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()
    )


class PreciseLinear(nn.Linear):
    """An output layer that stays in float32 under mixed precision."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())


def zeroed(layer: _Layer, bias: float | Tensor = 0.0) -> _Layer:
    """A layer that starts by giving only `bias`, so that a new branch changes nothing at first."""
    with torch.no_grad():
        layer.get_parameter("weight").zero_()
        layer.get_parameter("bias")[:] = bias
    return layer


def residual_block(inputs: int, outputs: int, stride: int = 1) -> Any:
    """He et al.'s block of two convolutions. Its shortcut is projected if the shape changes."""
    is_same = (inputs, stride) == (outputs, 1)
    shortcut = None if is_same else downsample_conv(inputs, outputs, kernel_size=1, stride=stride)
    return BasicBlock(inputs, outputs, stride, shortcut)


def squeeze_excitation(channels: int) -> nn.Module:
    """A gate for each channel, from the means of all (Hu et al. 2018). It starts open."""
    layer = SEModule(channels, rd_ratio=1 / 16)
    zeroed(layer.fc2, OPEN_GATE)
    return layer


def split_landmarks(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """Undo `with_landmarks`: the pictures, and points that run from -1 to 1 across them."""
    steps = pixels[:, -1].flatten(1)[:, : 2 * LANDMARK_COUNT].reshape(-1, LANDMARK_COUNT, 2)
    return pixels[:, :-1], (steps - 128) * (2 / LANDMARK_STEPS)
