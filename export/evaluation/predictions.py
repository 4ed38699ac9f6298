"""What a model said about each tested sample, and the figures by subject and live."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edgefer.edge.core.labels import NEUTRAL
from edgefer.export.evaluation.metrics import wilson_interval
from edgefer.export.features.extraction import Example


@dataclass(frozen=True)
class Prediction:
    """One tested sample.

    Attributes:
        scores: By label, as `classify` gives them; empty if the model gave no label.
        is_played: The sample is a clip, and counts toward the live figures.
        live_guess: The label that `run` shows most in the clip's second half.
    """

    example: Example
    scores: dict[str, float]
    is_played: bool = False
    live_guess: str | None = None

    @property
    def truth(self) -> str:
        return self.example.sample.label

    @property
    def guess(self) -> str | None:
        return max(self.scores, key=self.scores.__getitem__, default=None)

    def to_dict(self) -> dict[str, Any]:
        sample = self.example.sample
        return {
            "path": str(sample.path),
            "subject": sample.subject,
            "label": self.truth,
            "guess": self.guess,
            **({"live_guess": self.live_guess} if self.is_played else {}),
            "scores": {label: round(score, 4) for label, score in self.scores.items()},
            "problem": self.example.problem,
        }


def live_figures(predictions: Sequence[Prediction]) -> dict[str, Any]:
    """Each is None where no clip counts toward it."""
    played = [p for p in predictions if p.is_played]
    is_right = [p.live_guess == p.truth for p in played]
    agrees = [p.live_guess == p.guess for p in played if p.guess not in (None, NEUTRAL)]
    return {
        "live_accuracy": _share(is_right),
        "live_accuracy_interval": wilson_interval(sum(is_right), len(played)) if played else None,
        "live_agreement": _share(agrees),
    }


def by_subject(predictions: Sequence[Prediction]) -> dict[str, dict[str, Any]]:
    """Samples whose subject is unknown are left out."""
    grouped = defaultdict(list)
    for prediction in predictions:
        if (subject := prediction.example.sample.subject) is not None:
            grouped[subject].append(prediction)
    return {
        subject: {
            "samples": len(own),
            "accuracy": _share([p.guess == p.truth for p in own]),
            "live_accuracy": _share([p.live_guess == p.truth for p in own if p.is_played]),
        }
        for subject, own in sorted(grouped.items())
    }


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None
