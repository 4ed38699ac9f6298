"""Ranking features, choosing how many to keep and calibrating scores, within a training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline

from edgefer.edge.core.arrays import Array
from edgefer.edge.models.heads import load_head
from edgefer.export.classical.folds import make_folds
from edgefer.export.classical.heads import head_arrays
from edgefer.export.evaluation.metrics import summarize

INNER_FOLDS = 3
TREES = 100


@dataclass(frozen=True)
class Selection:
    """A classifier fitted on `columns` of the features, as scikit-learn's object and as arrays."""

    columns: Array
    fitted: Pipeline
    arrays: dict[str, Array]
    figures: dict[str, Any]


def rank_features(features: Array, labels: Array, seed: int, **forest_options: int) -> Array:
    """Column numbers, the most important to extremely randomized trees first."""
    forest = ExtraTreesClassifier(**{"n_estimators": TREES, **forest_options}, random_state=seed)
    return np.argsort(-forest.fit(features, labels).feature_importances_, kind="stable")


def select_and_fit(
    features: Array,
    labels: Array,
    groups: Array,
    *,
    names: Array,
    kind: str,
    make: Callable[[], Pipeline],
    counts: Sequence[int],
    seed: int,
) -> Selection:
    """Keep the number of features, among `counts`, whose held-out scores are best."""
    class_count = labels.max() + 1

    def fit(rows: Array, columns: Array) -> tuple[Pipeline, dict[str, Array]]:
        chosen = features[np.ix_(rows, columns)]
        fitted = make().fit(chosen, labels[rows])
        return fitted, head_arrays(kind, fitted, chosen, labels[rows])

    logits: dict[int, list[Array]] = {count: [] for count in counts}
    truths: list[int] = []
    for train, test in make_folds(labels, groups, INNER_FOLDS, seed):
        if len(np.unique(labels[train])) < class_count:
            continue
        ranking = rank_features(features[train], labels[train], seed)
        truths += labels[test].tolist()
        for count in counts:
            head = load_head(kind, fit(train, ranking[:count])[1])
            logits[count] += map(head, features[np.ix_(test, ranking[:count])])

    count, sharpness = counts[len(counts) // 2], 1.0
    figures: dict[str, Any] = {}
    if truths:
        # The calibrated loss is far less noisy than accuracy on a few hundred clips.
        trials = {count: calibrate(np.array(logits[count]), np.array(truths)) for count in counts}
        count = min(trials, key=lambda count: trials[count][0])
        sharpness, figures = held_out_figures(np.array(logits[count]), np.array(truths), names)
    columns = np.sort(rank_features(features, labels, seed)[:count])
    fitted, arrays = fit(np.arange(len(labels)), columns)
    return Selection(columns, fitted, arrays | {"sharpness": np.array(sharpness)}, figures)


def held_out_figures(logits: Array, truths: Array, names: Array) -> tuple[float, dict[str, Any]]:
    """The sharpness for an artifact, and the entries for its card."""
    summary = summarize(names[truths].tolist(), names[logits.argmax(axis=1)].tolist())
    recall = {label: round(own["recall"], 3) for label, own in summary["per_class"].items()}
    figures = {"inner_accuracy": round(summary["accuracy"], 4), "inner_recall": recall}
    return calibrate(logits, truths)[1], figures


def calibrate(logits: Array, truths: Array) -> tuple[float, float]:
    """The least cross-entropy that scaling the logits reaches, and that scale. No label changes."""
    # As in Platt's method, a few held-out clips that are all right do not justify certainty.
    doubt = 1 / (len(truths) + 2)
    targets = np.eye(logits.shape[1])[truths] * (1 - doubt) + doubt / logits.shape[1]

    def loss(log_scale: float) -> float:
        return float(
            -(targets * log_softmax(logits * np.exp(log_scale), axis=1)).sum(axis=1).mean()
        )

    best = minimize_scalar(loss, bounds=(-4, 9), method="bounded")
    return float(best.fun), float(np.exp(best.x))
