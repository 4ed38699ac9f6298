"""`poster`: picture and landmark streams, cross-fused by a pyramid transformer (Zheng et al. 2023).

Its two face-trained backbones cannot be had. An ImageNet ResNet-50 stands in for the picture's,
and a dense layer on the front end's 68 points for the landmarks'.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import torch
from timm.layers.mlp import Mlp
from torch import Tensor, nn

from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.export.deep.embedded_start import STAGE_WIDTHS, rate_groups
from edgefer.export.deep.layers import PreciseLinear, split_landmarks, zeroed
from edgefer.export.deep.pretrained import TimmNetwork
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe
from edgefer.export.settings import BATCH_SIZE, EPOCHS, LEARNING_RATE, by_variant

SAM_RADIUS = 0.05


class _Stream(nn.Module):
    """One stream's half of a transformer block. It answers the other stream's queries."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads = heads
        self.inward = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.outward = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), Mlp(width, 2 * width))

    def project(self, tokens: Tensor) -> Sequence[Tensor]:
        """Queries, keys and values, each of shape (count, heads, tokens, width of a head)."""
        projected: Tensor = self.inward(tokens).unflatten(2, (3 * self._heads, -1))
        return projected.transpose(1, 2).chunk(3, 1)

    def forward(self, tokens: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        weights = (queries @ keys.transpose(2, 3) * keys.shape[3] ** -0.5).softmax(3)
        tokens = tokens + self.outward((weights @ values).transpose(1, 2).flatten(2))
        mixed: Tensor = tokens + self.mlp(tokens)
        return mixed


class CrossFusion(nn.Module):
    """One level of the pyramid: blocks in which the streams swap queries. Gives the mean token."""

    def __init__(self, inputs: int, width: int, depth: int, heads: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(inputs, width) if width < inputs else nn.Identity()
        self.blocks = nn.ModuleList(_Stream(width, heads) for _ in range(2 * depth))
        self.norm = nn.LayerNorm(width)

    def forward(self, picture: Tensor, shape: Tensor) -> Tensor:
        picture = self.narrow(picture)
        shape = self.narrow(shape)
        streams: list[Any] = list(self.blocks)
        for of_picture, of_shape in zip(streams[::2], streams[1::2], strict=True):
            picture_queries, *picture_memory = of_picture.project(picture)
            shape_queries, *shape_memory = of_shape.project(shape)
            picture = of_picture(picture, shape_queries, *picture_memory)
            shape = of_shape(shape, picture_queries, *shape_memory)
        pooled: Tensor = self.norm((picture + shape).mean(1))
        return pooled


class Poster(nn.Module):
    """`trunk` gives a map of `channels` by `tokens` places. A `shortcut` adds logits from that."""

    def __init__(
        self,
        trunk: nn.Module,
        shortcut: nn.Module | None,
        *,
        channels: int,
        tokens: int,
        width: int,
        depth: int,
        heads: int,
        classes: int,
    ) -> None:
        super().__init__()
        self.trunk = trunk
        self.shortcut = shortcut
        self.picture_tokens = nn.Linear(channels, width)
        self.positions = nn.Parameter(0.02 * torch.randn(tokens, width))
        self.shape_tokens = nn.Sequential(
            nn.Flatten(),
            nn.BatchNorm1d(2 * LANDMARK_COUNT),
            nn.Linear(2 * LANDMARK_COUNT, tokens * width),
            nn.Unflatten(1, (tokens, width)),
        )
        widths = (width, width // 2, width // 4)
        self.levels = nn.ModuleList(CrossFusion(width, each, depth, heads) for each in widths)
        head = PreciseLinear(sum(widths), classes)
        self.head = head if shortcut is None else zeroed(head)

    def forward(self, pixels: Tensor) -> Tensor:
        picture, points = split_landmarks(pixels)
        features = self.trunk(picture)
        places = features.reshape(len(pixels), -1, len(self.positions)).transpose(1, 2)
        streams = self.picture_tokens(places) + self.positions, self.shape_tokens(points)
        logits: Tensor = self.head(torch.cat([level(*streams) for level in self.levels], 1))
        return logits if self.shortcut is None else logits + self.shortcut(features)


class SharpnessAwareAdam(torch.optim.Adam):
    """Steps by the gradient at the worst weights nearby, for flat minima (Foret et al. 2021)."""

    def step(self, closure: Callable[[], float] | None = None) -> Any:
        assert closure is not None
        loss = closure()
        weights = [p for group in self.param_groups for p in group["params"] if p.grad is not None]
        gradients = [weight.grad for weight in weights]
        with torch.no_grad():
            scale = SAM_RADIUS / (nn.utils.get_total_norm(gradients) + 1e-12)
            ascent = torch._foreach_mul(gradients, scale)
            torch._foreach_add_(weights, ascent)
        closure()
        with torch.no_grad():
            torch._foreach_sub_(weights, ascent)
        super().step()
        return loss


@dataclass(frozen=True)
class PosterSettings(NetworkSettings):
    epochs: Annotated[int | None, EPOCHS] = by_variant(None, paper=200)
    rate: Annotated[float, LEARNING_RATE] = by_variant(2e-4, paper=4e-5)
    batch: Annotated[int, BATCH_SIZE] = by_variant(64, paper=32)


class PosterRecipe(SurveyRecipe[PosterSettings]):
    settings_type = PosterSettings
    paper_size = 224
    paper_backbone = "resnet50.tv_in1k"
    reads_landmarks = True

    def paper_network(self, settings: PosterSettings, classes: int) -> nn.Module:
        trunk = TimmNetwork(self.paper_backbone, pretrained=not settings.untrained, as_map=True)
        tokens = math.ceil(self.input_size(settings) / 32) ** 2
        return Poster(
            trunk, None, channels=2048, tokens=tokens, width=512, depth=8, heads=8, classes=classes
        )

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        return Poster(
            embedded[:4],
            embedded[4:],
            channels=STAGE_WIDTHS[-1],
            tokens=3 * 3,
            width=64,
            depth=1,
            heads=2,
            classes=classes,
        )

    def optimizer(self, network: nn.Module, settings: PosterSettings) -> torch.optim.Optimizer:
        return SharpnessAwareAdam(rate_groups(network, settings.rate))
