"""What a fit will cost, measured on made-up faces before any real one is read."""

import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from edgefer.export.deep.loop import BatchLoss, mixed_precision, take_step

WEIGHT_COPIES = 10
"""The gradients, the optimizer's state, a checkpoint and the exporter each hold copies."""
GRADIENT_ROOM = 1.5
"""The backward pass needs this much memory for each byte that the forward pass has saved."""
TIMED_STEPS = 4
ENOUGH_S = 2.0


def training_bytes(network: nn.Module, loss_for: Callable[[int], BatchLoss], batch: int) -> float:
    """About the peak memory of training. `loss_for` gives the loss function for a batch size."""
    network.train()
    per_face = (_saved_bytes(loss_for(4)) - _saved_bytes(loss_for(2))) / 2
    weights = sum(parameter.nbytes for parameter in network.parameters())
    return WEIGHT_COPIES * weights + GRADIENT_ROOM * per_face * batch


def _saved_bytes(batch_loss: BatchLoss) -> int:
    """What one forward pass keeps for the backward pass. Shared storage counts once."""
    sizes = {}

    def note(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        sizes[storage.data_ptr()] = storage.nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor), mixed_precision():
        batch_loss(np.random.default_rng(0))
    return sum(sizes.values())


def step_seconds(optimizer: torch.optim.Optimizer, batch_loss: BatchLoss) -> float:
    """The quickest of a few real steps, since the first also sets the libraries up."""
    times_s: list[float] = []
    while len(times_s) < 2 or (len(times_s) < TIMED_STEPS and sum(times_s) < ENOUGH_S):
        started = time.perf_counter()
        take_step(optimizer, batch_loss, len(times_s))
        times_s.append(time.perf_counter() - started)
    return min(times_s)
