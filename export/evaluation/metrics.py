"""Figures from true and guessed labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

NO_LABEL = "(none)"


def summarize(truths: Sequence[str], guesses: Sequence[str | None]) -> dict[str, Any]:
    """`confusion` has a row for each of `labels`, and a column for each of `guessed_labels`."""
    labels, named = sorted(set(truths)), [guess or NO_LABEL for guess in guesses]
    columns = labels + sorted(set(named) - set(labels), key=lambda name: (name == NO_LABEL, name))
    confusion = np.zeros((len(labels), len(columns)), int)
    for truth, guess in zip(truths, named, strict=True):
        confusion[labels.index(truth), columns.index(guess)] += 1
    total, right = len(truths), int(confusion.trace())
    per_class = {}
    for place, label in enumerate(labels):
        hits, shown = int(confusion[place, place]), int(confusion[place].sum())
        called = int(confusion[:, place].sum())
        rejections = total - shown - called + hits
        spread = (called * shown * (total - shown) * (total - called)) ** 0.5
        per_class[label] = {
            "samples": shown,
            "precision": share(hits, called),
            "recall": share(hits, shown),
            "f1": share(2 * hits, shown + called),
            "specificity": share(rejections, total - shown),
            "mcc": share(hits * total - shown * called, spread),
        }
    return {
        "accuracy": right / total,
        "accuracy_interval": list(
            map(float, binomtest(right, total).proportion_ci(method="wilson"))
        ),
        "mean_recall": float(np.mean([figures["recall"] for figures in per_class.values()])),
        "samples": total,
        "per_class": per_class,
        "labels": labels,
        "guessed_labels": columns,
        "confusion": confusion.tolist(),
    }


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
