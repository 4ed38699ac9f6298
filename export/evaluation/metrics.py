"""Figures from true and guessed labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

NO_LABEL = "(none)"


def summarize(truths: Sequence[str], guesses: Sequence[str | None]) -> dict[str, Any]:
    """`confusion` has a row for each of `labels`, and a column for each of `guessed_labels`."""
    labels = sorted(set(truths))
    named = [guess or NO_LABEL for guess in guesses]
    columns = labels + sorted(set(named) - set(labels), key=lambda name: (name == NO_LABEL, name))
    confusion = np.zeros((len(labels), len(columns)), int)
    for truth, guess in zip(truths, named, strict=True):
        confusion[labels.index(truth), columns.index(guess)] += 1
    total = len(truths)
    right = int(confusion.trace())
    per_class = {}
    for place, label in enumerate(labels):
        true_positives = int(confusion[place, place])
        actual = int(confusion[place].sum())
        predicted = int(confusion[:, place].sum())
        true_negatives = total - actual - predicted + true_positives
        mcc_denominator = (predicted * actual * (total - actual) * (total - predicted)) ** 0.5
        per_class[label] = {
            "samples": actual,
            "precision": _ratio(true_positives, predicted),
            "recall": _ratio(true_positives, actual),
            "f1": _ratio(2 * true_positives, actual + predicted),
            "specificity": _ratio(true_negatives, total - actual),
            "mcc": _ratio(true_positives * total - actual * predicted, mcc_denominator),
        }
    return {
        "accuracy": right / total,
        "accuracy_interval": wilson_interval(right, total),
        "mean_recall": float(np.mean([figures["recall"] for figures in per_class.values()])),
        "samples": total,
        "per_class": per_class,
        "labels": labels,
        "guessed_labels": columns,
        "confusion": confusion.tolist(),
    }


def wilson_interval(right: int, total: int) -> list[float]:
    """The 95% interval of an accuracy."""
    return list(map(float, binomtest(right, total).proportion_ci(method="wilson")))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
