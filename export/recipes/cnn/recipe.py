"""`cnn`: the embedded network or any of timm's, fine-tuned; or the survey's small ResNet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from torch import nn

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.core.vectors import evenly
from edgefer.edge.engines.engine import FLOAT
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.models.photo.network import NetworkModel
from edgefer.export.deep.embedded_start import (
    NEW_LAYER_RATE_FACTOR,
    STAGE_WIDTHS,
    WithFeatures,
    embedded_network,
    embedded_size,
)
from edgefer.export.deep.pretrained import TimmNetwork
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.recipes.cnn.small_resnet import small_resnet
from edgefer.export.recipes.networks import SURVEY_SIZE, NetworkRecipe, NetworkSettings
from edgefer.export.recipes.recipe import Scorer
from edgefer.export.settings import BATCH_SIZE, LEARNING_RATE, any_text, by_variant

SMALL_RESNET = "small-resnet"
DEFAULT_SIZE = 112
RESTING_FACES = 2000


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

    def for_export(self, network: nn.Module, settings: CnnSettings, labels: list[str]) -> nn.Module:
        if not _stands_in(settings, labels):
            return network
        assert isinstance(network, nn.Sequential)
        return WithFeatures(network, len(STAGE_WIDTHS))

    def fit(
        self, examples: Sequence[Example], settings: CnnSettings, encoder: Encoder | None
    ) -> Artifact:
        artifact = super().fit(examples, settings, encoder)
        if not _stands_in(settings, artifact.labels):
            return artifact
        rows = np.concatenate([e.features for e in examples if e.sample.label == NEUTRAL])
        resting = [self.encoded(row, artifact) for row in evenly(rows, RESTING_FACES)]
        model = NetworkModel(artifact, FLOAT)
        arrays = {"mean_rest": np.mean([model.read(face)[0] for face in resting], axis=0)}
        return replace(artifact, recognizer="default", arrays=artifact.arrays | arrays)

    def scorer(self, artifact: Artifact) -> Scorer:
        """An example has none of the signals with which `default` scores a clip."""
        return super().scorer(replace(artifact, recognizer="network"))


def _stands_in(settings: CnnSettings, labels: list[str]) -> bool:
    """Whether the model can do all that `default` does: enrol people, and learn each face's rest.

    A rest is learned from neutral frames, and never from a smile, so it needs both labels.
    """
    has_labels = {NEUTRAL, "happiness"} <= set(labels) <= set(EXPRESSIONS)
    return has_labels and settings.backbone == EMBEDDED
