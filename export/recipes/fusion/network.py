"""A many-to-one stack of LSTMs: its training, and its export."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array
from edgefer.export.classical.sampling import even_chances
from edgefer.export.deep.convert.graph import Graph
from edgefer.export.deep.layers import dropped
from edgefer.export.deep.loop import fit, seeded

NAME = "lstm"
BATCH = 32
DROPOUT = 0.2


@dataclass(frozen=True)
class Stack:
    """The widths of the LSTMs and of the dense layers after them, and how they are trained."""

    lstms: tuple[int, ...]
    denses: tuple[int, ...]
    rate: float
    epochs: int


class LstmNetwork(nn.Module):
    """From steps of shape (clips, steps, features) to the last dense layer's vector."""

    def __init__(self, stack: Stack, steps: Array, classes: int) -> None:
        super().__init__()
        self.centre = steps.mean(axis=(0, 1))
        self.gain = np.float32(1 / ((steps - self.centre).std() + 1e-6))
        widths = (steps.shape[2], *stack.lstms)
        self.lstms = nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in pairwise(widths))
        self.denses = nn.ModuleList(
            nn.Linear(a, b) for a, b in pairwise((widths[-1], *stack.denses))
        )
        self.classifier = nn.Linear(stack.denses[-1], classes)

    def forward(self, steps: Array, rng: np.random.Generator | None = None) -> Tensor:
        values: Tensor = torch.from_numpy((steps - self.centre) * self.gain)
        for lstm in self.lstms:
            values = lstm(dropped(values, DROPOUT, rng))[0]
        values = values[:, -1]
        for dense in self.denses:
            values = torch.relu(dense(values))
        return values

    def vectors(self, steps: Array) -> Array:
        with torch.inference_mode():
            return np.concatenate(
                [self(steps[at : at + BATCH]).numpy() for at in range(0, len(steps), BATCH)]
            )


def train_lstm(stack: Stack, steps: Array, labels: Array, classes: int, seed: int) -> LstmNetwork:
    with seeded(seed):
        network = LstmNetwork(stack, steps, classes)
    chances = even_chances(labels)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(labels), BATCH, p=chances)
        logits = network.classifier(network(steps[chosen], rng))
        return functional.cross_entropy(
            logits, torch.from_numpy(labels[chosen]), label_smoothing=0.1
        )

    optimizer = torch.optim.Adam(network.parameters(), stack.rate, fused=True)
    fit(network, optimizer, batch_loss, steps=stack.epochs * -(-len(labels) // BATCH))
    return network


def export_lstm(network: LstmNetwork, step_count: int, *, keep_float: bool) -> dict[str, bytes]:
    graph = Graph((1, step_count, len(network.centre)))
    values = graph.scaled(graph.input, network.centre, network.gain)
    values = graph.lstms(values, network.lstms, step_count)
    for dense in network.denses:
        values = graph.add("Relu", graph.linear(values, dense))
    return graph.members(NAME, values, network.classifier.in_features, keep_float=keep_float)
