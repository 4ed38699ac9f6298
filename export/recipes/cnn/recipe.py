"""`cnn`: the embedded network or any of timm's, fine-tuned; or the survey's small ResNet."""

from dataclasses import dataclass
from typing import Annotated

import torch
from torch import nn

from edgefer.edge.faces.choices import EMBEDDED
from edgefer.export.deep.embedded_start import (
    NEW_LAYER_RATE_FACTOR,
    embedded_network,
    embedded_size,
)
from edgefer.export.deep.pretrained import TimmNetwork
from edgefer.export.recipes.cnn.small_resnet import small_resnet
from edgefer.export.recipes.networks import SURVEY_SIZE, NetworkRecipe, NetworkSettings
from edgefer.export.settings import BATCH_SIZE, LEARNING_RATE, any_text, by_variant

SMALL_RESNET = "small-resnet"
DEFAULT_SIZE = 112


@dataclass(frozen=True)
class CnnSettings(NetworkSettings):
    backbone: Annotated[str, any_text] = by_variant(EMBEDDED, paper=SMALL_RESNET)
    rate: Annotated[float, LEARNING_RATE] = by_variant(2e-4, paper=2.5e-4)
    batch: Annotated[int, BATCH_SIZE] = by_variant(64, paper=32)


class CnnRecipe(NetworkRecipe[CnnSettings]):
    settings_type = CnnSettings

    def input_size(self, settings: CnnSettings) -> int:
        if settings.backbone != EMBEDDED:
            return settings.size or (SURVEY_SIZE if settings.as_paper else DEFAULT_SIZE)
        return embedded_size(settings.size)

    def reads(self, settings: CnnSettings) -> set[str]:
        return {"colour"} if settings.backbone == SMALL_RESNET else set()

    def build(self, settings: CnnSettings, labels: list[str]) -> nn.Module:
        if settings.backbone == EMBEDDED:
            return embedded_network(labels)
        if settings.backbone == SMALL_RESNET:
            return small_resnet(len(labels))
        return TimmNetwork(
            settings.backbone,
            pretrained=not settings.untrained,
            size=self.input_size(settings),
            classes=len(labels),
        )

    def optimizer(self, network: nn.Module, settings: CnnSettings) -> torch.optim.Optimizer:
        if settings.as_paper:
            return super().optimizer(network, settings)
        # The last layer learns new labels quickly, while the pretrained ones change slowly.
        *body, weights, bias = network.parameters()
        optimizer = torch.optim.Adam(body, settings.rate)
        head_rate = NEW_LAYER_RATE_FACTOR * settings.rate
        optimizer.add_param_group({"params": [weights, bias], "lr": head_rate})
        return optimizer

    def describe_network(self, settings: CnnSettings) -> str:
        return settings.backbone

    def converts_to_litert(self, settings: CnnSettings) -> bool:
        return settings.backbone == EMBEDDED
