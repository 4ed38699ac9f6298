"""Building blocks of the small networks. Plain convolutions run fastest in every engine."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn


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
