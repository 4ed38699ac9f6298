"""The training loop: schedule, mixed precision, progress and checkpoints."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from timm.optim.muon import Muon
from torch import Tensor, nn

from edgefer.edge.arrays import Array

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 120.0
WARM_UP_SHARE = 0.04


def mixed_precision() -> torch.autocast:
    """bfloat16 where the processor has it; elsewhere it would be emulated, and slower."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def as_batch(images: Array) -> Tensor:
    """Grey images (count, height, width) as a float tensor (count, 1, height, width)."""
    return torch.from_numpy(np.ascontiguousarray(images))[:, None].float()


def muon(model: nn.Module, rate: float, weight_decay: float) -> torch.optim.Optimizer:
    """An optimizer that needs far fewer steps than Adam on small networks trained from scratch."""
    parameters = list(model.parameters())
    groups = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return Muon(groups, lr=rate, nesterov=True)


def fit(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batch_loss: Callable[[np.random.Generator], Tensor],
    *,
    steps: int,
    checkpoint: Path | None = None,
    report: Callable[[], str] = str,
) -> None:
    """Train for `steps` batches, resuming from `checkpoint`, and leave the model in eval mode.

    Each step draws from a generator seeded by its number, so a resumed run sees the same batches.
    """
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    done = 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["step"]
    losses, saved_at = [], time.monotonic()
    model.train()
    for step in range(done + 1, steps + 1):
        share = step / steps
        factor = min(share / WARM_UP_SHARE, 1.0) * (1 + math.cos(math.pi * share)) / 2
        for group, rate in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = rate * factor
        with mixed_precision():
            loss = batch_loss(np.random.default_rng(step))
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
        if checkpoint and (step == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            model.eval()
            log.info("step %d of %d, loss %.4f %s", step, steps, np.mean(losses), report())
            model.train()
            losses, saved_at = [], time.monotonic()
    model.eval()


def predict(model: nn.Module, images: Array, batch_size: int = 128) -> Array:
    """A model's single output for grey images (count, height, width)."""
    with torch.inference_mode(), mixed_precision():
        starts = range(0, len(images), batch_size)
        outputs = [model(as_batch(images[start : start + batch_size])) for start in starts]
    return torch.cat(outputs).float().numpy()
