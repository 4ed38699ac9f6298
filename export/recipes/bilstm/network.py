"""The network of the `bilstm` recipe, and its training."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.export.classical.calibration import calibrate
from edgefer.export.classical.sampling import even_chances
from edgefer.export.deep.checkpoints import checkpoint_for
from edgefer.export.deep.exclusion import running_networks
from edgefer.export.deep.layers import dropped
from edgefer.export.deep.loop import DEVICE, EarlyStop, fit, seeded
from edgefer.export.recipes.bilstm.settings import BiLstmSettings

DROPOUT = 0.2
SHORTCUT_DROPOUT = 0.3
SHORTCUT_GAIN = 8.0
LSTM_WEIGHT = 0.25
"""Relative to the shortcut's. With a few hundred clips, the order of the steps helps little."""
SCALING_CLIPS = 512
PATIENCE_EPOCHS = 10


class BiLstm(nn.Module):
    """From clips of shape (count, steps, features) to logits.

    Args:
        clips: The training clips, which set the scaling of the input.
        gain: The factor for each feature, once it is centred.
        projection: From the scaled features to the LSTM's input, where the two differ.
    """

    def __init__(
        self,
        settings: BiLstmSettings,
        clips: Array,
        gain: Array,
        projection: Array | None,
        classes: int,
    ) -> None:
        super().__init__()
        assert settings.hidden is not None
        clips = evenly(clips, SCALING_CLIPS).astype(np.float32)
        self.centre = nn.Buffer(torch.from_numpy(clips.mean(axis=(0, 1))))
        self.gain = nn.Buffer(torch.from_numpy(gain.astype(np.float32)))
        self.projection = None if projection is None else nn.Buffer(torch.from_numpy(projection))
        width = len(gain) if projection is None else projection.shape[1]
        self.lstms = nn.ModuleList(
            nn.LSTM(inputs, settings.hidden, batch_first=True, bidirectional=True)
            for inputs in [width] + [2 * settings.hidden] * (settings.layers - 1)
        )
        self.classifier = nn.Linear(2 * settings.hidden, classes)
        self.shortcut = None
        if settings.shortcut:
            pooled = _pooled((torch.from_numpy(clips) - self.centre) * self.gain)
            lengths = pooled.var(0, correction=0).view(2, -1).sum(1).sqrt() + 1e-6
            self.pooled_centre = nn.Buffer(pooled.mean(0))
            self.pooled_gain = nn.Buffer((SHORTCUT_GAIN / lengths).repeat_interleave(len(gain)))
            self.shortcut = nn.ModuleList(
                [nn.Linear(2 * len(gain), settings.shortcut), nn.Linear(settings.shortcut, classes)]
            )

    def forward(self, clips: Tensor) -> Tensor:
        lstm, *shortcut = self.branch_logits(clips)
        return LSTM_WEIGHT * lstm + shortcut[0] if shortcut else lstm

    def branch_logits(self, clips: Tensor, rng: np.random.Generator | None = None) -> list[Tensor]:
        """The LSTM's logits, and the shortcut's if there is one. Each has a loss of its own."""
        scaled = (clips - self.centre).mul_(self.gain)
        values = scaled if self.projection is None else scaled @ self.projection
        first, *later = self.lstms
        # As in `nn.LSTM`, dropout lies between layers. A single layer has it on its input.
        values, (states, _) = first(values if later else dropped(values, DROPOUT, rng))
        for lstm in later:
            values = dropped(values.flatten(0, 1), DROPOUT, rng).view(values.shape)
            values, (states, _) = lstm(values)
        logits = [self.classifier(states.transpose(0, 1).flatten(1))]
        if self.shortcut:
            pooled = (_pooled(scaled) - self.pooled_centre) * self.pooled_gain
            hidden = torch.relu(self.shortcut[0](dropped(pooled, SHORTCUT_DROPOUT, rng)))
            logits.append(self.shortcut[1](dropped(hidden, SHORTCUT_DROPOUT, rng)))
        return logits

    def logits(self, clips: Array) -> Array:
        with running_networks(), torch.inference_mode():
            batches = torch.split(torch.from_numpy(clips), 32)
            return torch.cat([self(batch.to(self.centre)) for batch in batches]).cpu().numpy()


def _pooled(clips: Tensor) -> Tensor:
    """The mean and the standard deviation over the steps."""
    means = clips.mean(1)
    # One clip at a time fits in the processor's cache, which is faster than `Tensor.std`.
    offsets = (clip - mean for clip, mean in zip(clips, means, strict=True))
    variances = [(offset * offset).mean(0) for offset in offsets]
    return torch.cat([means, torch.stack(variances).sqrt()], 1)


@running_networks()
def train_bilstm(
    settings: BiLstmSettings,
    data: tuple[Array, Array],
    held_out: tuple[Array, Array] | None,
    gain: Array,
    projection: Array | None,
) -> tuple[BiLstm, int]:
    """The network, and the epoch whose weights it has. `data` and `held_out` are clips and labels.

    With `held_out`, training stops when the loss on those clips no longer falls.
    """
    clips, labels = data
    with seeded(settings.seed):
        network = BiLstm(settings, clips, gain, projection, int(labels.max()) + 1).to(DEVICE)
    chances = None if settings.as_paper else even_chances(labels)
    per_epoch = math.ceil(len(labels) / settings.batch)
    step_count = clips.shape[1]

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(labels), settings.batch, p=chances)
        start, end = rng.uniform(0, settings.trim_share / 2, (2, settings.batch))
        steps = np.rint(np.linspace(start, 1 - end, step_count).T * (step_count - 1)).astype(int)
        batch = torch.from_numpy(clips[chosen[:, None], steps]).to(network.centre)
        truths = torch.from_numpy(labels[chosen]).to(DEVICE)
        losses = [
            functional.cross_entropy(logits, truths, label_smoothing=settings.label_smoothing)
            for logits in network.branch_logits(batch, rng)
        ]
        return torch.stack(losses).sum()

    early_stop = None
    if held_out:
        # The uncalibrated loss rises with overconfidence, which would stop training too early.
        held_clips, held_labels = held_out
        early_stop = EarlyStop(
            lambda: calibrate(network.logits(held_clips), held_labels).loss,
            per_epoch,
            PATIENCE_EPOCHS,
        )
    optimizer = torch.optim.AdamW(
        network.parameters(), settings.rate, weight_decay=settings.weight_decay, fused=True
    )
    kept_step = fit(
        network,
        optimizer,
        batch_loss,
        steps=0 if settings.untrained else settings.epochs * per_epoch,
        seed=settings.seed,
        anneal=False,
        early_stop=early_stop,
        checkpoint=checkpoint_for(settings, *data, *(held_out or ())),
    )
    return network, kept_step // per_epoch
