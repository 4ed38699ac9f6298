"""Ranking features and choosing how many to keep, by cross-validation within a training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline

from edgefer.edge.core.arrays import Array
from edgefer.edge.models.heads import load_head
from edgefer.export.classical.calibration import calibrate, held_out_figures
from edgefer.export.classical.folds import make_folds
from edgefer.export.classical.heads import head_arrays

INNER_FOLDS = 3
TREES = 100
RANKED_WINDOWS = 2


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
    """Keep the number of features, among `counts`, whose held-out scores are best.

    Args:
        features: Shape (clips, windows, features). All windows are learned, the first
            `RANKED_WINDOWS` rank the features, and the first alone is scored when held out.
    """
    class_count = labels.max() + 1

    def fit(rows: Array, columns: Array) -> tuple[Pipeline, dict[str, Array]]:
        chosen = _flattened(features[..., columns][rows], labels[rows])
        fitted = make().fit(*chosen)
        return fitted, head_arrays(kind, fitted, *chosen)

    def rank(rows: Array) -> Array:
        return rank_features(*_flattened(features[rows, :RANKED_WINDOWS], labels[rows]), seed)

    logits: dict[int, list[Array]] = {count: [] for count in counts}
    truths: list[int] = []
    for train, test in make_folds(labels, groups, INNER_FOLDS, seed):
        if len(np.unique(labels[train])) < class_count:
            continue
        ranking = rank(train)
        truths += labels[test].tolist()
        for count in counts:
            head = load_head(kind, fit(train, ranking[:count])[1])
            logits[count] += map(head, features[test, 0][:, ranking[:count]])

    count = counts[len(counts) // 2]
    inverse_temperature = 1.0
    figures: dict[str, Any] = {}
    if truths:
        # The calibrated loss is far less noisy than accuracy on a few hundred clips.
        trials = {count: calibrate(np.array(logits[count]), np.array(truths)) for count in counts}
        count = min(trials, key=lambda count: trials[count].loss)
        inverse_temperature, figures = held_out_figures(
            np.array(logits[count]), np.array(truths), names
        )
    all_rows = np.arange(len(labels))
    columns = np.sort(rank(all_rows)[:count])
    fitted, arrays = fit(all_rows, columns)
    arrays["sharpness"] = np.array(inverse_temperature)
    return Selection(columns, fitted, arrays, figures)


def _flattened(windows: Array, labels: Array) -> tuple[Array, Array]:
    """A row and a label for each window of each clip."""
    return windows.reshape(-1, windows.shape[2]), labels.repeat(windows.shape[1])
