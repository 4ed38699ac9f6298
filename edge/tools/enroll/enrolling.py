"""From a few of a person's faces for each label to a personal artifact."""

import itertools
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.vectors import evenly, softmax, unit
from edgefer.edge.models.photo.network import NetworkModel

log = logging.getLogger(__name__)

MAX_REFERENCES = 16
"""For each label, so that a frame stays about as cheap as with `default`."""
# How far from its nearest reference a face still counts as enrolled. That depends on whether
# `default` sees in it an enrolled label, what it saw in the enrolled faces, or something else.
REACHES = {"enrolled": 0.42, "seen": 0.42, "other": 0.2, "only": 10.0}
SEEN_SHARE = 0.3
MIN_DISTANCE = 0.08
CONFUSED_SHARE = 1 / 3
MIN_GAP = 0.14
"""Between two labels' nearest faces. A turn of the head or a word moves a face about this far."""


def can_enrol(artifact: Artifact) -> bool:
    """Only `default`, and what is fine-tuned to stand in for it, gives the features to compare."""
    return artifact.recognizer == "default"


def enrol(model: NetworkModel, faces: Mapping[str, Array], *, only: bool = False) -> Artifact:
    """`faces` holds each label's pictures, as `model` cuts them. With `only`, it lends no label."""
    if only and len(faces) < 2:
        raise DatasetError("--only needs two or more labels")
    base, known = model.artifact, np.array(model.labels)
    labels = sorted({*faces, *([] if only else model.labels)})
    references, verdicts = {}, {}
    for label in sorted(faces):
        logits, features = zip(*map(model.read, evenly(faces[label], MAX_REFERENCES)), strict=True)
        references[label] = unit(np.array(features), axis=1)
        verdicts[label] = softmax(np.array(logits)).mean(axis=0)
    is_enrolled = np.isin(known, list(faces))
    # Against no other label of the person's, one would claim all that looks at all like it.
    is_seen = (np.max(list(verdicts.values()), axis=0) > SEEN_SHARE) & (len(faces) > 1)
    kinds = np.select(
        [np.full(len(known), only), is_enrolled, is_seen], ["only", "enrolled", "seen"], "other"
    )
    profiles = [np.maximum(verdict, known == label) for label, verdict in verdicts.items()]
    arrays = {
        "references": np.concatenate(list(references.values())).astype(np.float16),
        "reference_labels": np.repeat(
            [labels.index(label) for label in references], list(map(len, references.values()))
        ),
        "profiles": np.array(profiles),
        "reaches": np.array([REACHES[kind] for kind in kinds]),
        "inherited": np.equal.outer(np.array(labels), known).astype(float),
    }
    doubts = list(_confusions(references))
    for label, verdict in verdicts.items():
        if not only and not is_enrolled[verdict.argmax()] and label not in known:
            rival = known[verdict.argmax()]
            doubts.append(f"may not tell {label} from your {rival}; add faces of {rival} too")
    for doubt in doubts:
        log.warning("the model %s", doubt)
    card = {
        "summary": "Enrolled: features of a person's faces, beside a copy of the base model.",
        "faces": {label: len(rows) for label, rows in references.items()},
        "doubts": doubts,
        "terms": f"The features are personal data. {base.card['terms']}",
    }
    return replace(
        base,
        recipe="enroll",
        recognizer="personal",
        labels=labels,
        card=card,
        arrays=base.arrays | arrays,
    )


def _confusions(references: Mapping[str, Array]) -> Iterator[str]:
    """Pairs whose means are close, or where many a face is nearer the other label than its own."""
    for (one, ones), (other, others) in itertools.combinations(references.items(), 2):
        distance = 1 - unit(ones.mean(axis=0)) @ unit(others.mean(axis=0))
        strayed = max(_strayed_share(ones, others), _strayed_share(others, ones))
        if distance < MIN_DISTANCE or strayed > CONFUSED_SHARE:
            yield f"cannot tell {one} from {other}; show them more distinctly, or drop one"
        elif 1 - (ones @ others.T).max() < MIN_GAP:
            yield f"may often confuse {one} and {other}; show them more distinctly throughout"


def _strayed_share(own: Array, rival: Array) -> float:
    if len(own) < 2:
        return 0.0
    to_own = (own @ own.T - 2 * np.eye(len(own))).max(axis=1)
    return float(np.mean((own @ rival.T).max(axis=1) > to_own))
