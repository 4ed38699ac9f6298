"""The head of the `bilstm` recipe: its network, training and export."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.export.classical.sampling import even_chances
from edgefer.export.classical.selection import calibrate
from edgefer.export.deep.checkpoints import checkpoint_for
from edgefer.export.deep.convert.graph import Graph
from edgefer.export.deep.layers import dropped
from edgefer.export.deep.loop import DEVICE, EarlyStop, fit, seeded

NAME = "bilstm"
DROPOUT = 0.2
SHORTCUT_DROPOUT = 0.3
SHORTCUT_GAIN = 8.0
LSTM_WEIGHT = 0.25
"""Beside a shortcut. On a few hundred clips, the steps' order tells less than their spread."""
SCALED_CLIPS = 512
PATIENCE_EPOCHS = 10


@dataclass(frozen=True)
class Plan:
    """A head's size, and how it is trained.

    Attributes:
        shortcut: The width of a dense layer on the steps' mean and spread; 0 for none.
        cut_share: Up to this much of a clip is cut off its ends, as a sliding window would.
    """

    hidden: int
    layers: int
    shortcut: int
    cut_share: float
    rate: float
    weight_decay: float
    batch: int
    epochs: int
    seed: int


class BiLstm(nn.Module):
    """From clips of shape (count, steps, features) to logits.

    Args:
        clips: Some of the training clips, which set the scaling.
        gain: For each feature, once it is centred.
        projection: From the scaled features to the LSTM's input, where the two differ.
    """

    def __init__(
        self, plan: Plan, clips: Array, gain: Array, projection: Array | None, classes: int
    ) -> None:
        super().__init__()
        clips = evenly(clips, SCALED_CLIPS).astype(np.float32)
        self.centre = nn.Buffer(torch.from_numpy(clips.mean(axis=(0, 1))))
        self.gain = nn.Buffer(torch.from_numpy(gain.astype(np.float32)))
        self.projection = None if projection is None else nn.Buffer(torch.from_numpy(projection))
        width = len(gain) if projection is None else projection.shape[1]
        self.lstms = nn.ModuleList(
            nn.LSTM(inputs, plan.hidden, batch_first=True, bidirectional=True)
            for inputs in [width] + [2 * plan.hidden] * (plan.layers - 1)
        )
        self.classifier = nn.Linear(2 * plan.hidden, classes)
        self.shortcut = None
        if plan.shortcut:
            pooled = _pooled((torch.from_numpy(clips) - self.centre) * self.gain)
            lengths = pooled.var(0, correction=0).view(2, -1).sum(1).sqrt() + 1e-6
            self.pooled_centre = nn.Buffer(pooled.mean(0))
            self.pooled_gain = nn.Buffer((SHORTCUT_GAIN / lengths).repeat_interleave(len(gain)))
            self.shortcut = nn.ModuleList(
                [nn.Linear(2 * len(gain), plan.shortcut), nn.Linear(plan.shortcut, classes)]
            )

    def forward(self, clips: Array, rng: np.random.Generator | None = None) -> list[Tensor]:
        """The LSTM's logits, and the shortcut's if there is one. Each learns on its own."""
        scaled = (
            torch.from_numpy(clips).to(self.centre, copy=True).sub_(self.centre).mul_(self.gain)
        )
        values = scaled if self.projection is None else scaled @ self.projection
        for lstm in self.lstms:
            is_wide = lstm is not self.lstms[0] or len(self.lstms) == 1
            values, (states, _) = lstm(dropped(values, DROPOUT, rng) if is_wide else values)
        logits = [self.classifier(states.transpose(0, 1).flatten(1))]
        if self.shortcut:
            pooled = (_pooled(scaled) - self.pooled_centre) * self.pooled_gain
            hidden = torch.relu(self.shortcut[0](dropped(pooled, SHORTCUT_DROPOUT, rng)))
            logits.append(self.shortcut[1](dropped(hidden, SHORTCUT_DROPOUT, rng)))
        return logits

    def logits(self, clips: Array) -> Array:
        with torch.inference_mode():
            parts = [self(batch) for batch in np.array_split(clips, -(-len(clips) // 32))]
            joined = [LSTM_WEIGHT * part[0] + part[1] if part[1:] else part[0] for part in parts]
        return torch.cat(joined).cpu().numpy()

    def members(self, step_count: int, *, keep_float: bool) -> dict[str, bytes]:
        arrays = {name: buffer.cpu().numpy() for name, buffer in self.named_buffers()}
        graph = Graph((1, step_count, len(self.gain)))
        values = scaled = graph.scaled(graph.input, arrays["centre"], arrays["gain"])
        if self.projection is not None:
            values = graph.add("MatMul", scaled, arrays["projection"])
        logits = graph.linear(graph.lstms(values, self.lstms, step_count), self.classifier)
        if self.shortcut:
            mean = graph.add("ReduceMean", scaled, np.array([1]), keepdims=0)
            offsets = graph.add("Sub", scaled, mean)
            squares = graph.add("Mul", offsets, offsets)
            spread = graph.add("Sqrt", graph.add("ReduceMean", squares, np.array([1]), keepdims=0))
            pooled = graph.add("Concat", mean, spread, axis=1)
            pooled = graph.scaled(pooled, arrays["pooled_centre"], arrays["pooled_gain"])
            hidden = graph.add("Relu", graph.linear(pooled, self.shortcut[0]))
            logits = graph.add("Mul", logits, np.array(LSTM_WEIGHT, np.float32))
            logits = graph.add("Add", logits, graph.linear(hidden, self.shortcut[1]))
        return graph.members(NAME, logits, self.classifier.out_features, keep_float=keep_float)


def _pooled(clips: Tensor) -> Tensor:
    """The mean and the spread over the steps. A clip at a time stays in the processor's cache."""
    means = clips.mean(1)
    variances = [(clip - mean).square_().mean(0) for clip, mean in zip(clips, means, strict=True)]
    return torch.cat([means, torch.stack(variances).sqrt()], 1)


def train_bilstm(
    plan: Plan,
    data: tuple[Array, Array],
    held_out: tuple[Array, Array] | None,
    gain: Array,
    projection: Array | None,
) -> tuple[BiLstm, int]:
    """The network, and the epochs that it kept. `data` and `held_out` are clips and labels."""
    clips, labels = data
    with seeded(plan.seed):
        network = BiLstm(plan, clips, gain, projection, int(labels.max()) + 1).to(DEVICE)
    chances = even_chances(labels)
    per_epoch, step_count = -(-len(labels) // plan.batch), clips.shape[1]

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(labels), plan.batch, p=chances)
        start, end = rng.uniform(0, plan.cut_share / 2, (2, plan.batch))
        steps = np.rint(np.linspace(start, 1 - end, step_count).T * (step_count - 1)).astype(int)
        truths = torch.from_numpy(labels[chosen]).to(DEVICE)
        losses = [
            functional.cross_entropy(logits, truths, label_smoothing=0.1 * bool(plan.shortcut))
            for logits in network(clips[chosen[:, None], steps], rng)
        ]
        return torch.stack(losses).sum()

    early_stop = None
    if held_out:
        # The plain loss would stop at the first overconfidence, which calibration removes anyway.
        held_clips, held_labels = held_out
        early_stop = EarlyStop(
            lambda: calibrate(network.logits(held_clips), held_labels)[0],
            per_epoch,
            PATIENCE_EPOCHS,
        )
    optimizer = torch.optim.AdamW(
        network.parameters(), plan.rate, weight_decay=plan.weight_decay, fused=True
    )
    kept = fit(
        network,
        optimizer,
        batch_loss,
        steps=plan.epochs * per_epoch,
        seed=plan.seed,
        anneal=False,
        early_stop=early_stop,
        checkpoint=checkpoint_for(plan, clips[:, 0], labels, gain),
    )
    return network, kept // per_epoch
