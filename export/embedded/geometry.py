"""Training of `geometry`: a linear model on landmark distances in FER-2013 photos."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from edgefer.edge.arrays import Array, Points
from edgefer.edge.faces.pose import mirror_landmarks, upright_shape
from edgefer.edge.labels import EXPRESSIONS, NEUTRAL
from edgefer.export.embedded.corpus import VotedFaces
from edgefer.export.selection import rank_features
from edgefer.kernels import all_pairs, pair_distances

KEPT_PAIRS = 400
LEAST_VOTE_SHARE = 0.25
BALANCE = 0.8
PENALTY_C = 0.03


def train_geometry(faces: VotedFaces, landmarks: Points, usable: Array) -> dict[str, Array]:
    """The arrays of a `ShapeModel`, from the faces that `usable` marks."""
    shapes = upright_shape(landmarks[usable])
    shapes = np.concatenate([shapes, mirror_landmarks(shapes)])
    votes = np.tile(faces.distributions[usable], (2, 1))
    # A face counts toward every label that got a fair share of its votes.
    rows, labels = np.nonzero(votes >= LEAST_VOTE_SHARE)
    weights = votes[rows, labels] ** 2
    weights *= np.bincount(labels, weights)[labels] ** -BALANCE
    weights /= weights.mean()

    drawn = np.random.default_rng(0).choice(len(rows), 12000, p=weights / weights.sum())
    candidates = pair_distances(shapes[rows[drawn]], all_pairs())
    ranking = rank_features(candidates, labels[drawn], 0, min_samples_leaf=5)
    pairs = all_pairs()[np.sort(ranking[:KEPT_PAIRS])]

    distances = pair_distances(shapes, pairs)
    reference = np.average(distances, axis=0, weights=votes[:, EXPRESSIONS.index(NEUTRAL)] ** 4)
    spread = distances.std(axis=0)
    linear = LogisticRegression(C=PENALTY_C, max_iter=1000)
    linear.fit((distances[rows] - reference) / spread, labels, sample_weight=weights)
    return {
        "pairs": pairs,
        "reference": reference.astype(np.float32),
        "weights": (linear.coef_ / spread).T.astype(np.float32),
        "bias": linear.intercept_.astype(np.float32),
    }
