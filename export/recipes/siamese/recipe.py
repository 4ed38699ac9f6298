"""`siamese`: a head for each expression that tells whether two faces both show it."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import evenly
from edgefer.edge.engines.engine import INT8
from edgefer.edge.faces.crop import to_grey
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.models.photo.siamese import SiameseModel
from edgefer.export.deep.backbones import load_backbone
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.recipes.recipe import Settings, check_parity
from edgefer.export.recipes.siamese.augmentations import augmented
from edgefer.export.recipes.siamese.pairs import pair_counts, pair_figures
from edgefer.export.recipes.stills import StillEncoder, StillRecipe, rows_of
from edgefer.export.settings import BACKBONE, VARIANT, YES, Setting, for_each_label

BACKBONES = {"default": "embedded", "paper": "vgg19.tv_in1k"}
SIZE = 100
MAX_FACES = 500
"""For each expression. The paper finds that more only confuse a head."""
DUPLICATE_SHARE = 0.02
"""Of the median squared distance between faces: any nearer, and two are near-duplicates."""
PAIRS = 1000
"""Of each kind, for each head."""
FEATURE_LENGTH = 5.0
REFERENCES = 10
PARITY_FACES = 100


class SiameseRecipe(StillRecipe):
    """An example's row holds the face's embedding, then those of its augmentations."""

    name = "siamese"
    settings = VARIANT | BACKBONE | {
        "references": Setting({}, bounds=(1, MAX_FACES), by_label=True),
        "threshold": Setting({}, bounds=(0.0, 1.0), by_label=True),
        "augment": YES,
    }  # fmt: skip

    def encoder(self, settings: Settings, *, pretrained: bool = True) -> StillEncoder:
        keep_float = settings["keep_float"] == "yes"
        backbone = load_backbone(
            _backbone_name(settings), pretrained=pretrained, keep_float=keep_float, map_size=SIZE
        )
        network, size = INT8.load(backbone, "backbone"), backbone.preprocessing["backbone_size"]

        def encode(face: Image) -> Array:
            rng = np.random.default_rng(zlib.crc32(face.tobytes()))
            faces = [face, *(augmented(face, rng) if settings["augment"] == "yes" else ())]
            return np.array([network(to_grey(each)[None]) for each in faces], np.float16)

        artifact = replace(backbone, card={"augment": settings["augment"]})
        return StillEncoder(artifact, FaceCropper({"size": size}, colour=True), encode)

    def fit(
        self, examples: Sequence[Example], settings: Settings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, rows, labels, groups = rows_of(examples)
        rng, backbone = np.random.default_rng(settings["seed"]), _backbone_name(settings)
        counts = for_each_label("references", settings["references"], names.tolist(), REFERENCES)
        usual = 0.9 if backbone.startswith("inception_resnet_v2") else 0.5
        thresholds = for_each_label("threshold", settings["threshold"], names.tolist(), usual)
        members, duplicates = _distinct_members(rows[:, 0], labels)
        heads = [_fit_head(rows, members, label, rng) for label in range(len(names))]
        chosen = [_spread(own, groups, rng)[:n] for own, n in zip(members, counts, strict=True)]
        artifact = replace(
            encoder.artifact,
            recipe=self.name,
            recognizer="siamese",
            labels=names.tolist(),
            arrays={
                "references": rows[np.concatenate(chosen), 0],
                "reference_labels": labels[np.concatenate(chosen)].astype(np.uint16),
                "weights": np.array([head.coef_[0] for head in heads], np.float32),
                "bias": np.array([head.intercept_[0] for head in heads], np.float32),
                "thresholds": np.array(thresholds, np.float32),
            },
        )
        faces = evenly(rows[:, -1], PARITY_FACES).astype(np.float32)
        scores = list(map(SiameseModel(artifact, INT8).score, faces))
        votes = [
            [_share_matched(head, rows[own, 0] - face, threshold) for face in faces]
            for head, own, threshold in zip(heads, chosen, thresholds, strict=True)
        ]
        card = {
            "backbone": backbone,
            "references": dict(zip(artifact.labels, map(len, chosen), strict=True)),
            "thresholds": dict(zip(artifact.labels, thresholds, strict=True)),
            "near_duplicates_dropped": duplicates,
            "parity": check_parity(scores, np.transpose(votes)),
        }
        return replace(artifact, card=card)

    def encoded(self, row: Array, artifact: Artifact) -> Array:
        return np.asarray(row[0], np.float32)

    def counts(self, artifact: Artifact, tested: Sequence[Example]) -> dict[str, Array]:
        return pair_counts(artifact, tested)

    def figures(self, counts: Sequence[dict[str, Array]]) -> dict[str, Any]:
        return pair_figures(counts)


def _backbone_name(settings: Settings) -> str:
    return str(settings["backbone"] or BACKBONES[settings["variant"]])


def _distinct_members(faces: Array, labels: Array) -> tuple[list[Array], int]:
    """Each label's rows without near-duplicates, and how many of those there were."""
    sample = evenly(faces, MAX_FACES).astype(np.float32)
    least = DUPLICATE_SHARE * np.median(euclidean_distances(sample, squared=True))
    members, duplicates = [], 0
    for label in range(labels.max() + 1):
        own = evenly(np.flatnonzero(labels == label), MAX_FACES)
        is_near = euclidean_distances(faces[own].astype(np.float32), squared=True) <= least
        kept: list[int] = []
        for place in range(len(own)):
            if not is_near[place, kept].any():
                kept.append(place)
        members.append(own[kept])
        duplicates += len(own) - len(kept)
    return members, duplicates


def _differences(rows: Array, ones: Array, others: Array, rng: np.random.Generator) -> Array:
    """Random pairs, each face under a random augmentation."""
    first, second = (
        rows[rng.choice(side, PAIRS), rng.integers(rows.shape[1], size=PAIRS)].astype(np.float32)
        for side in (ones, others)
    )
    return np.asarray(np.abs(first - second))


def _fit_head(rows: Array, members: list[Array], label: int, rng: np.random.Generator) -> Any:
    own, others = members[label], np.concatenate(members[:label] + members[label + 1 :])
    pairs = np.concatenate([_differences(rows, own, side, rng) for side in (own, others)])
    # The penalty then means the same for every backbone.
    gain = FEATURE_LENGTH / (np.linalg.norm(pairs[PAIRS:], axis=1).mean() + 1e-9)
    head = LogisticRegression().fit(pairs * gain, np.arange(2 * PAIRS) < PAIRS)
    head.coef_ *= gain
    return head


def _share_matched(head: Any, differences: Array, threshold: float) -> float:
    return float(np.mean(head.predict_proba(np.abs(differences))[:, 1] > threshold))


def _spread(own: Array, groups: Array, rng: np.random.Generator) -> Array:
    """The rows in an order that takes one of each person before a second of any."""
    own = rng.permutation(own)
    turns = [np.sum(groups[own[:place]] == groups[row]) for place, row in enumerate(own)]
    return own[np.argsort(turns, kind="stable")]
