"""`resemotenet`: convolutions, squeeze-and-excitation, then residual blocks (Roy et al. 2024)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import torch
from torch import nn

from edgefer.export.deep.embedded_start import STAGE_WIDTHS
from edgefer.export.deep.layers import (
    PreciseLinear,
    Standardize,
    convolutions,
    residual_block,
    squeeze_excitation,
)
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe
from edgefer.export.settings import BATCH_SIZE, by_variant


@dataclass(frozen=True)
class ResEmoteNetSettings(NetworkSettings):
    batch: Annotated[int, BATCH_SIZE] = by_variant(64, paper=16)


class ResEmoteNetRecipe(SurveyRecipe[ResEmoteNetSettings]):
    settings_type = ResEmoteNetSettings

    def paper_network(self, settings: ResEmoteNetSettings, classes: int) -> nn.Module:
        network = nn.Sequential(Standardize())
        for inputs, width in pairwise((3, 64, 128, 256)):
            network.extend([convolutions(inputs, [(width, 3, 1)]), nn.MaxPool2d(2)])
            network.append(nn.Dropout(0.2) if width < 256 else squeeze_excitation(width))
        for inputs, width in pairwise((256, 512, 1024, 2048)):
            network.append(residual_block(inputs, width, stride=2))
        network.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten()])
        for inputs, width in pairwise((2048, 1024, 512, 256)):
            layer = nn.Linear(inputs, width)
            # PyTorch's own start shrinks the signal in each layer, and plain SGD then stalls.
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
            network.extend([layer, nn.ReLU(), nn.Dropout(0.5)])
        return network.append(PreciseLinear(256, classes))

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        for stage in (2, 1):
            block = residual_block(STAGE_WIDTHS[stage], STAGE_WIDTHS[stage])
            block.zero_init_last()
            embedded.insert(stage + 1, block)
        return embedded.insert(2, squeeze_excitation(STAGE_WIDTHS[1]))

    def optimizer(self, network: nn.Module, settings: ResEmoteNetSettings) -> torch.optim.Optimizer:
        if not settings.as_paper:
            return super().optimizer(network, settings)
        return torch.optim.SGD(network.parameters(), settings.rate, 0.9, weight_decay=1e-4)
