"""The LSTM stack of `vgg-lstm` and `fusion`, which turns a clip's steps into one vector."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array
from edgefer.export.classical.sampling import even_chances
from edgefer.export.deep.exclusion import running_networks
from edgefer.export.deep.layers import dropped
from edgefer.export.deep.loop import fit, seeded
from edgefer.export.recipes.fusion.settings import LstmSettings

BATCH = 32
DROPOUT = 0.2


class LstmNetwork(nn.Module):
    """From steps of shape (clips, steps, features) to the last dense layer's vector.

    Args:
        steps: The training clips, which set the scaling of the input.
    """

    def __init__(self, settings: LstmSettings, steps: Array, classes: int) -> None:
        super().__init__()
        centre = steps.mean(axis=(0, 1))
        self.centre = nn.Buffer(torch.from_numpy(centre))
        self.gain = float(1 / ((steps - centre).std() + 1e-6))
        widths = (steps.shape[2], *settings.lstm_widths)
        self.lstms = nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in pairwise(widths))
        widths = (widths[-1], *settings.dense_widths)
        self.denses = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(widths))
        self.classifier = nn.Linear(widths[-1], classes)  # Only for training: an SVM replaces it.

    def forward(self, steps: Tensor, rng: np.random.Generator | None = None) -> Tensor:
        values = (steps - self.centre) * self.gain
        for lstm in self.lstms:
            values = lstm(dropped(values, DROPOUT, rng))[0]
        values = values[:, -1]
        for dense in self.denses:
            values = torch.relu(dense(values))
        return values

    def vectors(self, steps: Array) -> Array:
        with running_networks(), torch.inference_mode():
            batches = (steps[at : at + BATCH].copy() for at in range(0, len(steps), BATCH))
            return np.concatenate([self(torch.from_numpy(batch)).numpy() for batch in batches])


@running_networks()
def train_lstm(settings: LstmSettings, steps: Array, labels: Array, classes: int) -> LstmNetwork:
    with seeded(settings.seed):
        network = LstmNetwork(settings, steps, classes)
    chances = None if settings.as_paper else even_chances(labels)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(labels), BATCH, p=chances)
        logits = network.classifier(network(torch.from_numpy(steps[chosen]), rng))
        truths = torch.from_numpy(labels[chosen])
        return functional.cross_entropy(logits, truths, label_smoothing=settings.label_smoothing)

    fit(
        network,
        torch.optim.Adam(network.parameters(), settings.rate, fused=True),
        batch_loss,
        steps=0 if settings.untrained else settings.epochs * math.ceil(len(labels) / BATCH),
        seed=settings.seed,
        anneal=not settings.as_paper,
    )
    return network
