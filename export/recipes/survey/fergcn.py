"""`fergcn`: graph convolutions over the face's landmarks (Liao et al. 2022).

The survey's network has 4,872 parameters and 0.593 M multiply-adds. Two layers of 64 on the
coordinates of 68 points give exactly both, so that is the paper variant. The default has Liao's
features of the picture at each landmark too.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.export.deep.embedded_start import STAGE_WIDTHS
from edgefer.export.deep.layers import PreciseLinear, split_landmarks, zeroed
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe
from edgefer.export.settings import BATCH_SIZE, by_variant

# Paths of iBUG landmarks: the outlines of the face's parts, and then the links between parts.
OUTLINES = (
    range(17), range(17, 22), range(22, 27), range(27, 31), range(31, 36),
    (*range(36, 42), 36), (*range(42, 48), 42), (*range(48, 60), 48), (*range(60, 68), 60),
)  # fmt: skip
LINKS = (
    (0, 17, 36), (16, 26, 45), (21, 27, 22), (39, 27, 42), (30, 33, 51, 62), (66, 57, 8),
    (31, 48, 60), (35, 54, 64),
)  # fmt: skip
SAMPLED_WIDTH = 16


class GraphConvolution(nn.Module):
    """Averages each landmark with its neighbours before a dense layer (Kipf and Welling 2017)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        edges = torch.eye(LANDMARK_COUNT)
        for path in OUTLINES + LINKS:
            for start, end in pairwise(path):
                edges[start, end] = edges[end, start] = 1
        scale = edges.sum(1).rsqrt()
        self.adjacency = nn.Buffer(scale[:, None] * edges * scale)
        self.dense = nn.Linear(inputs, outputs)

    def forward(self, nodes: Tensor) -> Tensor:
        return functional.relu(self.dense(self.adjacency @ nodes))


def _graph_layers(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(GraphConvolution(inputs, width), GraphConvolution(width, width))


class CoordinateGraph(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.graph = _graph_layers(2, 64)
        # Faces differ little in the mean over their nodes, so that is standardized.
        self.head = nn.Sequential(nn.BatchNorm1d(64, affine=False), PreciseLinear(64, classes))

    def forward(self, pixels: Tensor) -> Tensor:
        points = split_landmarks(pixels)[1]
        centred = points - points.mean(1, keepdim=True)
        nodes = centred * centred.square().mean((1, 2), keepdim=True).add(1e-6).rsqrt()
        # An expression moves the points by less than bfloat16 can show.
        with torch.autocast(pixels.device.type, enabled=False):
            logits: Tensor = self.head(self.graph(nodes).mean(1))
        return logits


class FeatureGraph(nn.Module):
    """A node is a landmark's place, and the features there. The whole face adds its own logits."""

    def __init__(self, embedded: nn.Sequential, classes: int) -> None:
        super().__init__()
        self.front = embedded[:2]
        self.whole_face = embedded[2:]
        self.narrow = nn.Conv2d(STAGE_WIDTHS[1], SAMPLED_WIDTH, 1)
        self.graph = _graph_layers(SAMPLED_WIDTH + 2, 32)
        head = zeroed(PreciseLinear(LANDMARK_COUNT * 32, classes))
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.2), head)

    def forward(self, pixels: Tensor) -> Tensor:
        picture, points = split_landmarks(pixels)
        features = self.front(picture)
        sampled = functional.grid_sample(
            self.narrow(features).float(), points[:, :, None], align_corners=False
        )
        nodes = torch.cat([sampled[..., 0].transpose(1, 2), points], 2)
        logits: Tensor = self.whole_face(features) + self.head(self.graph(nodes))
        return logits


@dataclass(frozen=True)
class FerGcnSettings(NetworkSettings):
    batch: Annotated[int, BATCH_SIZE] = by_variant(64, paper=32)


class FerGcnRecipe(SurveyRecipe[FerGcnSettings]):
    settings_type = FerGcnSettings
    paper_reads_colour = False
    reads_landmarks = True

    def paper_network(self, settings: FerGcnSettings, classes: int) -> nn.Module:
        return CoordinateGraph(classes)

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        return FeatureGraph(embedded, classes)
