"""The training loop: device, schedule, precision, progress, early stopping and checkpoints."""

import copy
import io
import logging
import math
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from timm.optim.muon import Muon
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.files import write_atomically
from edgefer.export.progress import counting, in_words

log = logging.getLogger(__name__)

BatchLoss: TypeAlias = Callable[[np.random.Generator], Tensor]
"""Draws a batch with this generator, and gives its loss."""

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CHECKPOINT_EVERY_S = 20.0
MAX_SAVING_SHARE = 0.05
"""A large network is saved less often, so that saving takes at most this share of the time."""
WARM_UP_SHARE = 0.04
_SEEDING = threading.Lock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's generator to build a network, and lock it against parallel folds."""
    with _SEEDING:
        torch.manual_seed(seed)
        yield


def mixed_precision() -> torch.autocast:
    """Use bfloat16 where the processor has it. Elsewhere it would be emulated, and slower."""
    is_native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if DEVICE.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=is_native)


def as_batch(images: Array) -> Tensor:
    """Grey or colour images as a float tensor of shape (count, channels, height, width)."""
    pixels = torch.from_numpy(np.ascontiguousarray(images))
    return (pixels[:, None] if images.ndim == 3 else pixels.permute(0, 3, 1, 2)).float()


def muon(model: nn.Module, rate: float, weight_decay: float) -> torch.optim.Optimizer:
    """An optimizer that needs far fewer steps than Adam on small networks trained from scratch."""
    parameters = list(model.parameters())
    groups = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return Muon(groups, lr=rate, nesterov=True)


@dataclass(frozen=True)
class EarlyStop:
    """Compute the held-out `loss` every `every` steps. Stop if `patience` are no lower."""

    loss: Callable[[], float]
    every: int
    patience: int


def fit(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batch_loss: BatchLoss,
    *,
    steps: int,
    seed: int = 0,
    anneal: bool = True,
    early_stop: EarlyStop | None = None,
    checkpoint: Path | None = None,
    report: Callable[[], str] = str,
) -> int:
    """Train for up to `steps` batches, resuming from `checkpoint`; leave the model in eval mode.

    Each step draws from a generator seeded by its number, so a resumed run sees the same batches.
    Returns the step whose weights the model is left with.
    """
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    state: dict[str, Any] = {"step": 0, "best_step": 0, "best_loss": math.inf, "best": None}
    state |= _load_checkpoint(checkpoint)
    if "model" in state:
        model.load_state_dict(state.pop("model"))
    if "kept_step" in state:
        log.info("this fit was finished before")
        model.eval()
        return int(state["kept_step"])
    if "optimizer" in state:
        optimizer.load_state_dict(state.pop("optimizer"))
        log.info("resuming from step %d of %d", state["step"], steps)
    losses = []
    first_step = state["step"]
    started = time.monotonic()
    save_at = started + CHECKPOINT_EVERY_S
    for step in counting(range(first_step + 1, steps + 1), "Training"):
        share = step / steps
        factor = min(share / WARM_UP_SHARE, 1.0) * (1 + math.cos(math.pi * share)) / 2
        for group, rate in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = rate * factor if anneal else rate
        model.train()
        losses.append(take_step(optimizer, batch_loss, step + (seed << 32)))
        state["step"] = step
        if early_stop and step % early_stop.every == 0 and _should_stop(model, early_stop, state):
            break
        if (now := time.monotonic()) > save_at:
            _save_checkpoint(
                checkpoint,
                state | {"model": model.state_dict(), "optimizer": optimizer.state_dict()},
            )
            saving_s = time.monotonic() - now
            save_at = now + max(CHECKPOINT_EVERY_S, saving_s / MAX_SAVING_SHARE)
            model.eval()
            left_s = (now - started) / (step - first_step) * (steps - step)
            progress = f"step {step} of {steps}, {in_words(left_s)} left"
            log.info("%s, loss %.4f %s", progress, np.mean(losses), report())
            losses = []
    model.eval()
    if state["best"] is not None:
        model.load_state_dict(state["best"])
    kept_step = int(state["best_step"] or state["step"])
    _save_checkpoint(checkpoint, {"model": model.state_dict(), "kept_step": kept_step})
    return kept_step


def take_step(optimizer: torch.optim.Optimizer, batch_loss: BatchLoss, seed: int) -> float:
    """Learn from one batch. An optimizer that wants a second gradient gets the same batch."""

    def gradient() -> float:
        optimizer.zero_grad()
        with mixed_precision():
            loss = batch_loss(np.random.default_rng(seed))
        torch.autograd.backward(loss)
        return loss.item()

    return optimizer.step(gradient)


def _should_stop(model: nn.Module, early_stop: EarlyStop, state: dict[str, Any]) -> bool:
    model.eval()
    if (loss := early_stop.loss()) < state["best_loss"]:
        state.update(
            best_loss=loss, best_step=state["step"], best=copy.deepcopy(model.state_dict())
        )
    return bool(state["step"] - state["best_step"] >= early_stop.patience * early_stop.every)


def _load_checkpoint(checkpoint: Path | None) -> dict[str, Any]:
    if checkpoint and checkpoint.exists():
        try:
            return dict(torch.load(checkpoint, DEVICE, weights_only=True))
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            log.warning("the checkpoint %s is damaged; this fit starts anew", checkpoint)
    return {}


def _save_checkpoint(checkpoint: Path | None, state: dict[str, Any]) -> None:
    if checkpoint is None:
        return
    torch.save(state, content := io.BytesIO())
    try:
        checkpoint.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(checkpoint, content.getvalue())
    except (OSError, OutputError):  # Losing the run would be worse than not being able to resume.
        log.warning("cannot write the checkpoint %s", checkpoint)


def predict(model: nn.Module, images: Array, batch_size: int = 128) -> Array:
    """The output of a model that returns one tensor, for a stack of images."""
    device = next(model.parameters()).device
    with torch.inference_mode():
        starts = range(0, len(images), batch_size)
        outputs = [model(as_batch(images[at : at + batch_size]).to(device)) for at in starts]
    return torch.cat(outputs).float().cpu().numpy()
