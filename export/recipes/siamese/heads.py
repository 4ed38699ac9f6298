"""Fitting a Siamese head: one dense unit and a sigmoid on the difference of two embeddings."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from edgefer.edge.core.arrays import Array

PAIRS = 1000
"""For each head, this many matching pairs and as many that do not match."""
DIFFERENCE_LENGTH = 5.0
PAPER_EPOCHS = 50


class Head(NamedTuple):
    classifier: Any
    weights: Array
    bias: float

    def matching_share(self, differences: Array, threshold: float) -> float:
        """The share of pairs that scikit-learn's own classifier takes for a match."""
        return float(np.mean(self.classifier.predict_proba(np.abs(differences))[:, 1] > threshold))


def fit_head(
    rows: Array, own: Array, others: Array, rng: np.random.Generator, *, as_paper: bool
) -> Head:
    """Learn to tell a pair of `own` rows from a pair of one of those and one of the `others`."""
    pairs = np.concatenate([_differences(rows, own, side, rng) for side in (own, others)])
    is_match = np.arange(2 * PAIRS) < PAIRS
    if as_paper:
        # Without hidden layers this is the paper's head, trained with Adam as the paper trains it.
        unit = MLPClassifier(
            (),
            alpha=0,
            batch_size=8,
            learning_rate_init=1e-4,
            max_iter=PAPER_EPOCHS,
            n_iter_no_change=PAPER_EPOCHS,
            random_state=int(rng.integers(2**32)),
        ).fit(pairs, is_match)
        return Head(unit, unit.coefs_[0][:, 0], unit.intercepts_[0][0])
    # Scaling the differences gives the L2 penalty the same strength for every backbone.
    gain = DIFFERENCE_LENGTH / (np.linalg.norm(pairs[PAIRS:], axis=1).mean() + 1e-9)
    regression = LogisticRegression().fit(pairs * gain, is_match)
    regression.coef_ *= gain
    return Head(regression, regression.coef_[0], regression.intercept_[0])


def _differences(rows: Array, ones: Array, others: Array, rng: np.random.Generator) -> Array:
    """The absolute differences of random pairs, each face under a random augmentation."""
    first, second = (
        rows[rng.choice(side, PAIRS), rng.integers(rows.shape[1], size=PAIRS)].astype(np.float32)
        for side in (ones, others)
    )
    return np.asarray(np.abs(first - second))
