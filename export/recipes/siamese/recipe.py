"""`siamese`: a head for each expression that tells whether two faces both show it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from sklearn.metrics import euclidean_distances

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import evenly
from edgefer.edge.engines.engine import INT8
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.faces.crop import to_grey
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.models.backbone import Backbone
from edgefer.edge.models.photo.siamese import SiameseModel
from edgefer.export.deep.backbones import load_backbone
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.recipes.recipe import check_parity
from edgefer.export.recipes.siamese.augmentations import augmented
from edgefer.export.recipes.siamese.heads import fit_head
from edgefer.export.recipes.siamese.pairs import pair_counts, pair_figures
from edgefer.export.recipes.stills import StillEncoder, StillRecipe, rows_of
from edgefer.export.settings import (
    ByLabel,
    Number,
    RecipeSettings,
    YesOrNo,
    any_text,
    by_variant,
    for_each_label,
)

SIZE = 100
MAX_FACES = 500
"""For each expression. The paper finds that more make a head worse."""
DUPLICATE_SHARE = 0.02
"""Two faces are near-duplicates if their squared distance is under this share of the median."""
REFERENCES = 10
PARITY_FACES = 100


@dataclass(frozen=True)
class SiameseSettings(RecipeSettings):
    backbone: Annotated[str, any_text] = by_variant(EMBEDDED, paper="vgg19.tv_in1k")
    keep_float: YesOrNo = False
    references: Annotated[dict[str, int], ByLabel(Number(1, MAX_FACES))] = field(
        default_factory=dict
    )
    threshold: Annotated[dict[str, float], ByLabel(Number(0.0, 1.0))] = field(default_factory=dict)
    augment: YesOrNo = True


class SiameseRecipe(StillRecipe[SiameseSettings]):
    """An example's row holds the face's embedding, then those of its augmentations."""

    settings_type = SiameseSettings
    needs_hold_out = True

    def encoder(self, settings: SiameseSettings) -> StillEncoder:
        artifact = load_backbone(
            settings.backbone,
            pretrained=not settings.untrained,
            keep_float=settings.keep_float,
            map_size=SIZE,
        )
        backbone = Backbone(artifact, INT8)

        def encode(face: Image) -> Array:
            rng = np.random.default_rng(zlib.crc32(face.tobytes()))
            faces = [face, *(augmented(face, rng) if settings.augment else ())]
            pictures = faces if backbone.reads_colour else map(to_grey, faces)
            return np.array(list(map(backbone, pictures)), np.float16)

        # The card is part of the cache's key.
        artifact = replace(artifact, card={"augment": settings.augment})
        cropper = FaceCropper({"size": backbone.size}, colour=True)
        return StillEncoder(artifact, cropper, encode, reads_colour=True)

    def fit(
        self, examples: Sequence[Example], settings: SiameseSettings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, rows, labels, groups = rows_of(examples)
        rng = np.random.default_rng(settings.seed)
        counts = for_each_label("references", settings.references, names.tolist(), REFERENCES)
        default = 0.9 if settings.backbone.startswith("inception_resnet_v2") else 0.5
        thresholds = for_each_label("threshold", settings.threshold, names.tolist(), default)
        members, duplicates = _distinct_members(rows[:, 0], labels)
        heads = []
        for label, own in enumerate(members):
            others = np.concatenate(members[:label] + members[label + 1 :])
            heads.append(fit_head(rows, own, others, rng, as_paper=settings.as_paper))
        chosen = [_by_turns(own, groups, rng)[:n] for own, n in zip(members, counts, strict=True)]
        artifact = replace(
            encoder.artifact,
            recipe=self.name,
            recognizer="siamese",
            labels=names.tolist(),
            arrays={
                "references": rows[np.concatenate(chosen), 0],
                "reference_labels": labels[np.concatenate(chosen)].astype(np.uint16),
                "weights": np.array([head.weights for head in heads], np.float32),
                "bias": np.array([head.bias for head in heads], np.float32),
                "thresholds": np.array(thresholds, np.float32),
            },
        )
        faces = evenly(rows[:, -1], PARITY_FACES).astype(np.float32)
        scores = list(map(SiameseModel(artifact, INT8).score, faces))
        votes = [
            [head.matching_share(rows[own, 0] - face, threshold) for face in faces]
            for head, own, threshold in zip(heads, chosen, thresholds, strict=True)
        ]
        card = {
            "backbone": settings.backbone,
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


def _distinct_members(faces: Array, labels: Array) -> tuple[list[Array], int]:
    """Each label's rows without near-duplicates, and how many of those there were."""
    sample = evenly(faces, MAX_FACES).astype(np.float32)
    min_distance = DUPLICATE_SHARE * np.median(euclidean_distances(sample, squared=True))
    members = []
    duplicates = 0
    for label in range(labels.max() + 1):
        own = evenly(np.flatnonzero(labels == label), MAX_FACES)
        is_near = euclidean_distances(faces[own].astype(np.float32), squared=True) <= min_distance
        kept: list[int] = []
        for place in range(len(own)):
            if not is_near[place, kept].any():
                kept.append(place)
        members.append(own[kept])
        duplicates += len(own) - len(kept)
    return members, duplicates


def _by_turns(own: Array, groups: Array, rng: np.random.Generator) -> Array:
    """The rows in an order that takes one of each person before a second of any."""
    own = rng.permutation(own)
    turns = [np.sum(groups[own[:place]] == groups[row]) for place, row in enumerate(own)]
    return own[np.argsort(turns, kind="stable")]
