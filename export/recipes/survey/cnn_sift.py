"""`cnn-sift`: a CNN's features joined with dense SIFT descriptors (Connie et al. 2017).

The survey gives only the size, 7.48 M parameters, so the paper variant's widths are chosen for it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.export.deep.embedded_start import embedded_size
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense, zeroed
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe

ORIENTATIONS = 8
CELLS = 4
"""Along each side of a descriptor."""
MAX_BIN = 0.2


class DenseSift(nn.Module):
    """Upright SIFT descriptors (Lowe 2004) of the patches that tile a picture.

    They are layers, so that every engine computes them as training does.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self._cell = max(size // 20, 3)
        self._patches = size // (CELLS * self._cell)
        self.length = self._patches**2 * CELLS**2 * ORIENTATIONS
        # A gradient is split between the two nearest bins. Its part in one bin is the smaller of
        # its projections on the normals of that bin's neighbours, which needs no arctangent.
        bins = torch.arange(ORIENTATIONS) * math.tau / ORIENTATIONS
        turn = math.pi / 2 - math.tau / ORIENTATIONS
        normals = torch.cat([bins - turn, bins + turn]).view(-1, 1, 1, 1)
        across = torch.tensor([[0.0, 0, 0], [-1, 0, 1], [0, 0, 0]])
        self.filters = nn.Buffer(normals.cos() * across + normals.sin() * across.T)

    def forward(self, pixels: Tensor) -> Tensor:
        """Shape (count, descriptors, 128)."""
        grey = functional.pad(pixels.mean(1, keepdim=True), [1] * 4, "replicate")
        projections = functional.conv2d(grey, self.filters)
        votes = torch.minimum(projections[:, :ORIENTATIONS], projections[:, ORIENTATIONS:]).relu()
        side = self._patches * CELLS
        cells = functional.avg_pool2d(votes, self._cell)[:, :, :side, :side]
        tiled = cells.reshape(-1, ORIENTATIONS, self._patches, CELLS, self._patches, CELLS)
        descriptors = tiled.permute(0, 2, 4, 3, 5, 1).flatten(3).flatten(1, 2)
        clipped = functional.normalize(descriptors, dim=2, eps=1.0).clamp(max=MAX_BIN)
        return functional.normalize(clipped, dim=2, eps=0.1)


class CnnSift(nn.Module):
    """The sum of both streams' logits, which is one dense layer over their joined features."""

    def __init__(self, cnn: nn.Module, size: int, width: int, classes: int) -> None:
        super().__init__()
        sift = DenseSift(size)
        head = zeroed(PreciseLinear(width, classes))
        self.cnn = cnn
        self.sift = nn.Sequential(sift, dense(sift.length, width), nn.Dropout(0.5), head)

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.cnn(pixels) + self.sift(pixels)
        return logits


class CnnSiftRecipe(SurveyRecipe[NetworkSettings]):
    settings_type = NetworkSettings

    def paper_network(self, settings: NetworkSettings, classes: int) -> nn.Module:
        size = self.input_size(settings)
        cnn = nn.Sequential(Standardize())
        for inputs, width in ((3, 32), (32, 64), (64, 128)):
            cnn.extend([convolutions(inputs, [(width, 3, 1)] * 2), nn.MaxPool2d(2)])
        features = dense(128 * (size // 8) ** 2, 192)
        cnn.extend([features, nn.Dropout(0.5), PreciseLinear(192, classes)])
        return CnnSift(cnn, size, 512, classes)

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        return CnnSift(embedded, embedded_size(None), 64, classes)
