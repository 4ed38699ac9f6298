"""The settings of the `bilstm` recipe."""

from dataclasses import dataclass
from typing import Annotated

from edgefer.edge.core.errors import UsageError
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.models.sequence.bilstm.encoder import STREAMS
from edgefer.export.settings import (
    BATCH_SIZE,
    EPOCHS,
    LEARNING_RATE,
    Number,
    RecipeSettings,
    YesOrNo,
    any_text,
    by_variant,
)


def _streams(key: str, text: str) -> tuple[str, ...]:
    named = text.lower().replace("+", ",").replace(",", " ").split()
    if not named or not set(named) <= set(STREAMS):
        raise UsageError(f"{key} must be some of {','.join(STREAMS)}, not {text}")
    return tuple(name for name in STREAMS if name in named)


@dataclass(frozen=True)
class BiLstmSettings(RecipeSettings):
    streams: Annotated[tuple[str, ...], _streams] = STREAMS
    backbone: Annotated[str, any_text] = by_variant(EMBEDDED, paper="efficientnet_b0.ra_in1k")
    keep_float: YesOrNo = False
    steps: int = by_variant(32, paper=100)
    backbone_interval_s: float = by_variant(0.09, paper=0.0)
    margin: float = by_variant(1.0, paper=1.25)
    mesh_opacity: float = by_variant(0.25, paper=1.0)

    hidden: Annotated[int | None, Number(2, 2048)] = by_variant(None, paper=512)
    """Without it, the LSTM's width grows with the number of clips."""
    layers: int = by_variant(1, paper=2)
    shortcut: int = by_variant(128, paper=0)
    """The width of a dense layer on the steps' mean and standard deviation; 0 for none."""

    epochs: Annotated[int, EPOCHS] = by_variant(60, paper=55)
    rate: Annotated[float, LEARNING_RATE] = by_variant(1e-3, paper=1e-5)
    batch: Annotated[int, BATCH_SIZE] = 32
    weight_decay: float = by_variant(0.1, paper=0.0)
    label_smoothing: float = by_variant(0.1, paper=0.0)
    trim_share: float = by_variant(0.3, paper=0.0)
    """Training cuts up to this much off a clip's ends, as the live sliding window would."""
