"""Making training pictures on the spare cores, so that a GPU does not wait for them."""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, default_convert

from edgefer.edge.device.board import usable_cores

CORES_FOR_TRAINING = 2


def made_ahead(make: Callable[[np.random.Generator], Any], count: int) -> Iterator[Any]:
    """`count` results of `make`, each from a generator of its own. Arrays arrive as tensors."""
    workers = max(usable_cores() - CORES_FOR_TRAINING, 0)
    generators: Any = np.random.default_rng(0).spawn(count)

    def made(rng: Any) -> Any:
        return default_convert(make(rng))

    yield from DataLoader(
        generators,
        batch_size=None,
        collate_fn=made,
        num_workers=workers,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        # Forked workers share the pictures, and `make` need not be pickled.
        multiprocessing_context="fork" if workers else None,
        pin_memory=torch.cuda.is_available(),
    )
