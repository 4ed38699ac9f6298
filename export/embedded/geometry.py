"""Training of `geometry`: a linear model on landmark distances in real and posed faces."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.faces.alignment import mirror_landmarks, upright_shape
from edgefer.export.classical.selection import rank_features
from edgefer.kernels import all_pairs, pair_distances

KEPT_PAIRS = 400
RANKED_FACES = 12000
COMPONENTS = 130  # 68 points have about this many degrees of freedom
ORIGINAL_LABEL_VOTES = 5
POSED_COUNT = 10000
TURNED_WEIGHT = 0.2
MEAN_WEIGHT = 0.002
"""Light faces make the penalty on the coefficients count for more."""
# The classes are trained as equals. But rest is common and contempt rare, and FER-2013's anger and
# fear are mostly open-mouthed, so that their quieter forms need help.
PRIOR_OFFSETS = {
    "anger": 0.75,
    "contempt": -1.5,
    "disgust": -0.15,
    "fear": 0.5,
    NEUTRAL: 0.7,
    "sadness": 0.25,
}


def train_geometry(landmarks: Points, votes: Array) -> dict[str, Array]:
    """The arrays of a `GeometryModel`, from faces with a distribution over the labels each."""
    shapes = upright_shape(landmarks)
    turn = np.tile(np.abs(shapes - mirror_landmarks(shapes)).mean(axis=(1, 2)), 2)
    shapes = np.concatenate([shapes, mirror_landmarks(shapes)])
    votes = np.concatenate([votes, votes])
    # A face counts toward every label that got a share of its votes.
    rows, labels = np.nonzero(votes > 0.05)
    weights = votes[rows, labels] * np.where(turn[rows] < np.median(turn), 1, TURNED_WEIGHT)
    weights /= np.bincount(labels, weights)[labels]

    drawn = np.random.default_rng(0).choice(len(rows), RANKED_FACES, p=weights / weights.sum())
    candidates = pair_distances(shapes[rows[drawn]], all_pairs())
    ranking = rank_features(candidates, labels[drawn], 0, min_samples_leaf=5)
    pairs = all_pairs()[np.sort(ranking[:KEPT_PAIRS])]

    distances = pair_distances(shapes, pairs)
    reference = np.average(distances, axis=0, weights=votes[:, EXPRESSIONS.index(NEUTRAL)] ** 4)
    # Neighbouring distances are nearly alike; whitening lets their small differences count.
    variances, directions = np.linalg.eigh(np.corrcoef(distances.T))
    whitening = (directions / np.sqrt(variances.clip(0) + 0.003))[:, -COMPONENTS:]
    whitening /= distances.std(axis=0)[:, None]
    linear = LogisticRegression(max_iter=300)
    whitened = ((distances - reference) @ whitening).astype(np.float32)
    linear.fit(whitened[rows], labels, sample_weight=MEAN_WEIGHT * weights / weights.mean())
    offsets = [PRIOR_OFFSETS.get(label, 0) for label in EXPRESSIONS]
    return {
        "pairs": pairs,
        "reference": reference.astype(np.float32),
        "weights": (whitening @ linear.coef_.T).astype(np.float32),
        "bias": (linear.intercept_ + offsets).astype(np.float32),
    }
