"""The settings of `hoghof-svm`, `vgg-lstm` and `fusion`. Each adds to the one before."""

from dataclasses import dataclass
from typing import Annotated

from edgefer.edge.faces.choices import EMBEDDED
from edgefer.export.recipes.sequences import SPEECH
from edgefer.export.settings import (
    EPOCHS,
    SVM_COST,
    Choice,
    RecipeSettings,
    YesOrNo,
    any_text,
    by_variant,
)


@dataclass(frozen=True)
class SvmSettings(RecipeSettings):
    cost: Annotated[float, SVM_COST] = 1.0
    speech: Annotated[str, SPEECH] = "auto"


@dataclass(frozen=True)
class LstmSettings(SvmSettings):
    backbone: Annotated[str, any_text] = by_variant(EMBEDDED, paper="vgg19.tv_in1k")
    keep_float: YesOrNo = False
    # The paper trains for 2,000 epochs: a hundred times the work, for each fold.
    epochs: Annotated[int, EPOCHS] = by_variant(15, paper=20)
    lstm_widths: tuple[int, ...] = by_variant((48, 32, 24), paper=(500, 350, 250))
    dense_widths: tuple[int, ...] = by_variant((32, 64), paper=(256, 4096))
    rate: float = by_variant(3e-3, paper=5e-4)
    label_smoothing: float = by_variant(0.1, paper=0.0)


@dataclass(frozen=True)
class FusionSettings(LstmSettings):
    fusion: Annotated[str, Choice("concat", "bilinear")] = "concat"
