"""The Siamese paper's first evaluation: each head alone, on pairs of faces."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.edge.models.photo.siamese import similarities
from edgefer.export.features.extraction import Example

MAX_PAIRS = 1000


def pair_counts(artifact: Artifact, tested: Sequence[Example]) -> dict[str, Array]:
    """For each head, on test faces: the pairs of each kind, true matches and false matches."""
    rng = np.random.default_rng(0)
    counts = {}
    faces = np.array([example.features[-1, 0] for example in tested], np.float32)
    labels = np.array([example.sample.label for example in tested])
    for number, label in enumerate(artifact.labels):
        own = np.flatnonzero(labels == label)
        others = np.flatnonzero(labels != label)
        if len(own) > 1 and len(others):
            alike = evenly(
                own[np.transpose(np.triu_indices(min(len(own), MAX_PAIRS), 1))], MAX_PAIRS
            )
            unlike = rng.choice(own, len(alike)), rng.choice(others, len(alike))
            head = artifact.arrays["weights"][number], artifact.arrays["bias"][number]
            scores = [similarities(faces[a] - faces[b], *head) for a, b in (alike.T, unlike)]
            matches = np.greater(scores, artifact.arrays["thresholds"][number]).sum(axis=1)
            counts[label] = np.array([len(alike), *matches])
    return counts


def pair_figures(counts: Sequence[dict[str, Array]]) -> dict[str, Any]:
    pairs = {}
    for label in sorted(set().union(*counts)):
        each, hits, false = np.sum([c[label] for c in counts if label in c], axis=0).tolist()
        pairs[label] = {
            "pairs": 2 * each,
            "accuracy": (hits + each - false) / (2 * each),
            "precision": hits / max(hits + false, 1),
            "recall": hits / each,
            "f1": 2 * hits / (each + hits + false),
        }
    return {"pairs": pairs}
