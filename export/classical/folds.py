"""Splitting samples for cross-validation."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from edgefer.edge.core.arrays import Array


def make_folds(
    labels: Sequence[object] | Array, groups: Sequence[object] | Array, count: int, seed: int
) -> list[tuple[Array, Array]]:
    """Training and test positions for up to `count` folds. No group lands on both sides.

    With every sample a group of its own, this is a stratified split.
    """
    label_numbers = np.unique(np.asarray(labels), return_inverse=True)[1]
    group_numbers = np.unique(np.asarray(groups), return_inverse=True)[1]
    count = min(count, int(group_numbers.max()) + 1, int(np.bincount(label_numbers).max()))
    if count < 2:
        return []
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    # It is fine for a rare class to be missing from some folds.
    warnings.filterwarnings("ignore", "The least populated class")
    folds = splitter.split(label_numbers, label_numbers, group_numbers)
    return [(train, test) for train, test in folds if len(train) and len(test)]


def held_out_fold(
    labels: Array, groups: Array, count: int, seed: int
) -> tuple[Array, Array] | None:
    """One of `count` folds that leaves every class something to learn from, if there is one."""
    classes = len(np.unique(labels))
    folds = make_folds(labels, groups, count, seed)
    return next((fold for fold in folds if len(np.unique(labels[fold[0]])) == classes), None)
