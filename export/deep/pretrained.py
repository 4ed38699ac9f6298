"""Networks to start from, in PyTorch: any of timm's."""

import logging
from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn

from edgefer.edge.core.errors import ModelError, UsageError
from edgefer.edge.core.text import gist
from edgefer.edge.faces.choices import EMBEDDED


class _Scaling(nn.Module):
    """From grey or BGR pixels to the RGB values that a network was trained on."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.mean, self.std = (
            nn.Buffer(255 * torch.tensor(values).view(1, -1, 1, 1)) for values in (mean, std)
        )

    def forward(self, pixels: Tensor) -> Tensor:
        rgb = pixels[:, [2, 1, 0]] if pixels.shape[1] == 3 else pixels
        return (rgb - self.mean) / self.std


class TimmNetwork(nn.Module):
    """From grey or BGR pixels, 0 to 255, to `classes` logits; without classes, to the features.

    Args:
        size: The pictures' side; by default, the one that the weights were trained at.
        as_map: Give the last feature map, flattened, and leave out pooling and dense layers.
    """

    def __init__(
        self,
        name: str,
        *,
        pretrained: bool,
        size: int | None = None,
        classes: int = 0,
        as_map: bool = False,
    ) -> None:
        super().__init__()
        settings = timm_settings(name)
        self.size: int = size or settings.input_size[-1]
        options: dict[str, Any] = (
            {"img_size": self.size} if settings.fixed_input_size and size else {}
        )
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            self.network: Any = timm.create_model(
                name, pretrained=pretrained, num_classes=classes, **options
            )
        # A failed download surfaces as any of several HTTP libraries' errors.
        except Exception as error:
            raise ModelError(
                f"cannot get the weights of {name} ({gist(error)})",
                hint="check the network, or choose another with --set backbone=",
            ) from error
        self._as_map = as_map
        self.scaling = _Scaling(settings.mean, settings.std)

    def forward(self, pixels: Tensor) -> Tensor:
        run = self.network.forward_features if self._as_map else self.network
        output: Tensor = run(self.scaling(pixels))
        return output.flatten(1)


def timm_settings(name: str) -> Any:
    try:
        settings = timm.get_pretrained_cfg(name)
    except RuntimeError:  # The model is known, but the tag of its weights is not.
        settings = None
    if settings is None or not timm.is_model(name):
        raise UsageError(f"the backbone must be {EMBEDDED} or a timm model's name, not {name}")
    return settings
