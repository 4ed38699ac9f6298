"""`emonext`: ConvNeXt with a spatial transformer and channel gates (El Boudouri and Bohi 2023)."""

from dataclasses import dataclass
from typing import Annotated

import torch
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn
from torch.nn import functional

from edgefer.export.deep.classifier import Batch, WithOwnLoss
from edgefer.export.deep.embedded_start import (
    STAGE_WIDTHS,
    embedded_size,
    rate_groups,
)
from edgefer.export.deep.layers import PreciseLinear, Standardize, squeeze_excitation, zeroed
from edgefer.export.deep.pretrained import TimmNetwork
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe
from edgefer.export.settings import BATCH_SIZE, LEARNING_RATE, by_variant

WARP_GAIN = 0.1
"""Scales the predicted warp. Otherwise Adam's first steps can move the face out of the picture."""


class SpatialTransformer(nn.Module):
    """Warps a picture by an affine map that it predicts (Jaderberg et al. 2015); at first, none.

    The map is predicted from the picture shrunk by `shrink`.
    """

    def __init__(self, channels: int, size: int, shrink: int = 1) -> None:
        super().__init__()
        self.locate = nn.Sequential(nn.AvgPool2d(shrink), Standardize())
        side = size // shrink
        for inputs, width, kernel in ((channels, 8, 7), (8, 10, 5)):
            convolution = nn.Conv2d(inputs, width, kernel)
            self.locate.extend([convolution, nn.BatchNorm2d(width), nn.ReLU(), nn.MaxPool2d(2)])
            side = (side - kernel + 1) // 2
        hidden = nn.Linear(10 * side**2, 32)
        self.locate.extend([nn.Flatten(), hidden, nn.LayerNorm(32), zeroed(PreciseLinear(32, 6))])
        # `affine_grid` would need a newer ONNX than the boards' onnxruntime reads.
        steps = torch.linspace(-1, 1, size)
        across, down = torch.meshgrid(steps, steps, indexing="xy")
        self.places = nn.Buffer(torch.stack([across, down, torch.ones_like(down)], 2).flatten(0, 1))
        self.identity = nn.Buffer(torch.eye(3, 2))

    def forward(self, pixels: Tensor) -> Tensor:
        warp = self.identity + WARP_GAIN * self.locate(pixels).view(-1, 3, 2)
        with torch.autocast(pixels.device.type, enabled=False):  # bfloat16 cannot address a pixel.
            grid = (self.places @ warp).unflatten(1, pixels.shape[2:])
            return functional.grid_sample(pixels, grid, padding_mode="border", align_corners=True)


class EmoNext(WithOwnLoss):
    """The loss adds the variance of the attention among a batch's features, to keep them close."""

    def __init__(self, body: nn.Module, head: nn.Linear) -> None:
        super().__init__()
        width = head.in_features
        self.body = body
        self.head = head
        self.queries_and_keys = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.head(self.body(pixels))
        return logits

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        features = self.body(batch.pixels)
        logits = self.head(features)
        queries, keys = self.queries_and_keys(features).chunk(2, 1)
        attention = (queries @ keys.T / keys.shape[1] ** 0.5).float().softmax(1)
        return logits, functional.cross_entropy(logits, batch.targets) + attention.var(correction=0)


@dataclass(frozen=True)
class EmoNextSettings(NetworkSettings):
    rate: Annotated[float, LEARNING_RATE] = by_variant(2e-4, paper=1e-4)
    batch: Annotated[int, BATCH_SIZE] = by_variant(64, paper=32)
    label_smoothing: float = by_variant(0.05, paper=0.2)


class EmoNextRecipe(SurveyRecipe[EmoNextSettings]):
    settings_type = EmoNextSettings
    paper_size = 224
    paper_backbone = "convnext_tiny.fb_in1k"

    def paper_network(self, settings: EmoNextSettings, classes: int) -> nn.Module:
        start = TimmNetwork(self.paper_backbone, pretrained=not settings.untrained)
        for stage in start.network.stages[1:]:
            stage.downsample.append(squeeze_excitation(stage.downsample[-1].out_channels))
        body = nn.Sequential(SpatialTransformer(3, self.input_size(settings)), start)
        return EmoNext(body, PreciseLinear(start.network.num_features, classes))

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        first, second, third, fourth, dense, head = embedded
        assert isinstance(head, nn.Linear)
        body = nn.Sequential(
            SpatialTransformer(1, embedded_size(None), shrink=2),
            first,
            second,
            third,
            squeeze_excitation(STAGE_WIDTHS[2]),
            ConvNeXtBlock(STAGE_WIDTHS[2], kernel_size=5, mlp_ratio=2, conv_mlp=True),
            fourth,
            squeeze_excitation(STAGE_WIDTHS[3]),
            dense,
        )
        return EmoNext(body, head)

    def optimizer(self, network: nn.Module, settings: EmoNextSettings) -> torch.optim.Optimizer:
        return torch.optim.AdamW(rate_groups(network, settings.rate))
