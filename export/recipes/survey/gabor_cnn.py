"""`gabor-cnn`: convolutions modulated by Gabor filters (Luan et al. 2018), the survey's "GCN"."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.export.deep.embedded_start import STAGE_WIDTHS
from edgefer.export.deep.layers import PreciseLinear, Standardize, zeroed
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe
from edgefer.export.settings import EPOCHS, LEARNING_RATE, by_variant

ORIENTATIONS = 4


def gabor_bank(kernel: int, scale: int) -> Tensor:
    """A filter for each orientation, with a peak of 1. Each scale is half an octave coarser."""
    wavelength = 4 * math.sqrt(2) ** scale
    angles = np.arange(ORIENTATIONS) * math.pi / ORIENTATIONS
    bank = [cv2.getGaborKernel((kernel,) * 2, wavelength / 2, a, wavelength, 1, 0) for a in angles]
    return torch.tensor(np.stack(bank), dtype=torch.float32)


class GaborConvolution(nn.Module):
    """Each learned filter gives `ORIENTATIONS` channels: itself times each Gabor filter."""

    def __init__(self, inputs: int, outputs: int, kernel: int, scale: int) -> None:
        super().__init__()
        self.learned = nn.Parameter(torch.empty(outputs // ORIENTATIONS, inputs, kernel, kernel))
        nn.init.kaiming_uniform_(self.learned, math.sqrt(5))
        self.bank = nn.Buffer(gabor_bank(kernel, scale))
        self.fixed: Tensor = nn.Buffer(self.modulated().detach(), persistent=False)

    def modulated(self) -> Tensor:
        return (self.learned[:, None] * self.bank[:, None]).flatten(0, 1)

    def train(self, mode: bool = True) -> "GaborConvolution":
        """Outside training the product is fixed, so that it is exported as a plain convolution."""
        if not mode:
            self.fixed = self.modulated().detach().contiguous()
        return super().train(mode)

    def forward(self, features: Tensor) -> Tensor:
        weights = self.modulated() if self.training else self.fixed
        return functional.conv2d(features, weights, padding=weights.shape[-1] // 2)


class _OrientationMax(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return torch.unflatten(features, 1, (-1, ORIENTATIONS)).amax(2).flatten(1)


class _GaborResidual(nn.Module):
    def __init__(self, width: int, scale: int) -> None:
        super().__init__()
        convolution = GaborConvolution(width, width, 3, scale)
        self.branch = nn.Sequential(convolution, zeroed(nn.BatchNorm2d(width)))

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features))


@dataclass(frozen=True)
class GaborCnnSettings(NetworkSettings):
    epochs: Annotated[int | None, EPOCHS] = by_variant(None, paper=200)
    rate: Annotated[float, LEARNING_RATE] = by_variant(2e-4, paper=5e-3)


class GaborCnnRecipe(SurveyRecipe[GaborCnnSettings]):
    settings_type = GaborCnnSettings
    paper_size = 90
    paper_reads_colour = False

    def paper_network(self, settings: GaborCnnSettings, classes: int) -> nn.Module:
        network = nn.Sequential(Standardize())
        widths = (1, 40, 80, 160, 320)
        for scale, (inputs, width) in enumerate(pairwise(widths)):
            convolution = GaborConvolution(inputs, width, 5, scale)
            network.extend([convolution, nn.BatchNorm2d(width), nn.ReLU(), nn.MaxPool2d(2)])
        length = widths[-1] // ORIENTATIONS * (self.input_size(settings) // 16) ** 2
        hidden = [nn.Linear(length, 2000), nn.ReLU(), nn.Dropout(0.5)]
        return network.extend([_OrientationMax(), *hidden, PreciseLinear(2000, classes)])

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        for stage in (2, 1):
            embedded.insert(stage + 1, _GaborResidual(STAGE_WIDTHS[stage], scale=stage - 1))
        return embedded

    def optimizer(self, network: nn.Module, settings: GaborCnnSettings) -> torch.optim.Optimizer:
        if not settings.as_paper:
            return super().optimizer(network, settings)
        return torch.optim.SGD(network.parameters(), settings.rate, 0.9, weight_decay=3e-4)
