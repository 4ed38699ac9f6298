"""The model cards of the embedded artifacts: their words, and the figures measured for them."""

import csv
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.metrics import recall_score

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.models.loading import load_model
from edgefer.edge.signals.observer import FaceObserver
from edgefer.export.embedded import corpus

FAIRFACE_MIDDLE = (224, 235)
FAIRFACE_MIN_HEIGHT = 80

_FER = "FER-2013 Training (Goodfellow et al. 2013) with the FERPlus votes (Barsoum et al. 2016)"
_MARKED = "HELEN and AFW photos with the 300-W landmarks (Sagonas et al.)"
_PORTRAITS = (
    "FairFace (Karkkainen and Joo 2021) and the Face Research Lab London Set (DeBruine and Jones "
    "2017)"
)
_NO_FACES = "rooms of the Houses dataset (Ahmed and Moustafa 2016), and cats from maxogden/cats"
_TERMS = (
    "Not for commercial use: the 300-W annotations exclude it. FER-2013, the rooms and the cats "
    "are web photos with no clear licence. The FERPlus votes are under the MIT licence, and "
    "FairFace and the London set under CC BY 4.0."
)
_LIMITS = "It names visible expressions, not feelings. Contempt, disgust and fear had few examples."

CARDS: dict[str, dict[str, Any]] = {
    "detector": {
        "summary": "Proposes faces: six convolutions on each level of an image pyramid.",
        "data": [
            f"{_PORTRAITS}, HELEN and AFW photos, and FER-2013 Training, model-labelled by YuNet "
            "(MIT) and MediaPipe's Face Landmarker (Apache-2.0)",
            _NO_FACES,
            "drawn masks, hands and textures",
        ],
        "terms": _TERMS,
    },
    "landmarker": {
        "summary": "Reads an 80x80 crop: 68 landmarks, whether a face is there, head pose, closed "
        "eyes, a covered mouth, blur and facial actions.",
        "data": [
            _MARKED,
            f"{_PORTRAITS}, and {_FER}, their landmarks model-labelled by MediaPipe's Face "
            "Landmarker (Apache-2.0), dlib's 68-point predictor and YuNet (MIT)",
            "all pose, eyes and actions are model-labelled by MediaPipe and, in profile, YuNet",
            _NO_FACES,
            "drawn masks, hands, closed lids and textures",
        ],
        "terms": _TERMS,
        "actions": "Each correlation is Pearson's r with MediaPipe, on FairFace and FER-2013 faces "
        "that were held out of training.",
    },
    "default": {
        "summary": "A small network on the aligned 48x48 face, distilled from a fine-tuned CLIP.",
        "data": [
            _FER,
            f"{_PORTRAITS}, and HELEN and AFW photos, model-labelled by the teacher",
            "blends of all those faces, warped into each expression's action units",
            "the teacher began as OpenAI's CLIP ViT-B/16 (MIT)",
        ],
        "terms": _TERMS,
        "development_sets": "FERPlus PublicTest, AffectNet, CK+, JAFFE, Java-SED and FairFace's "
        "measuring part guided the class offsets and the settings for rest and speech",
        "limits": _LIMITS,
    },
    "geometry": {
        "summary": "A linear model on selected, scale-free, signed distances between landmarks.",
        "data": [
            f"{_FER}, its landmarks model-labelled by the embedded landmarker, MediaPipe and dlib",
            "blends of those faces, warped into each expression's action units",
        ],
        "terms": _TERMS,
        "development_sets": "FERPlus PublicTest, CK+ and JAFFE guided the class offsets, and CK+ "
        "the use of a person's resting face",
        "limits": _LIMITS,
    },
}


def holds_fairface_subject(landmarks: Points) -> bool:
    """Whether these are the landmarks of the face in the middle of a FairFace photo."""
    x, y, width, height = cv2.boundingRect(landmarks)
    column, row = FAIRFACE_MIDDLE
    return height > FAIRFACE_MIN_HEIGHT and x <= column <= x + width and y <= row <= y + height


def fairface_shares(data: Path, holds: Callable[[Image], bool]) -> dict[str, Any]:
    """The share of `fairface/measure` for which something holds: in all, by group and by age."""
    outcomes: dict[str, dict[str, list[bool]]] = {
        "race": defaultdict(list),
        "age": defaultdict(list),
    }
    everyone = []
    with (data / "fairface/labels.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            path = data / "fairface/measure" / Path(row["file"]).name
            if path.exists():
                everyone.append(holds(corpus.read_grey(path)))
                for column, groups in outcomes.items():
                    groups[row[column]].append(everyone[-1])

    def shares(groups: dict[str, list[bool]]) -> dict[str, float]:
        return {group: _rounded(np.mean(groups[group])) for group in sorted(groups)}

    return {
        "photos": len(everyone),
        "all": _rounded(np.mean(everyone)),
        "by_group": shares(outcomes["race"]),
        "by_age": shares(outcomes["age"]),
    }


def finding_figures(data: Path, finder: FaceFinder) -> dict[str, Any]:
    def is_found(image: Image) -> bool:
        return any(holds_fairface_subject(face.landmarks) for face in finder.in_photo(image))

    return {"fairface_found": fairface_shares(data, is_found)}


def expression_figures(data: Path, finder: FaceFinder, artifact: Artifact) -> dict[str, Any]:
    """On FERPlus's test faces. A face that gets no label counts as wrong."""
    test = corpus.read_ferplus(data, "PrivateTest")
    model = load_model(artifact, Engine())
    guesses = []
    for image in test.images:
        face = FaceObserver().observe(image, finder.in_photo(image, cropped=True)[0])
        scores = None if face.reason else model.score_photo(model.describe(face))
        guesses.append(model.name_scores(scores)[0] or "")
    truths = np.array(EXPRESSIONS)[test.labels]
    recalls: Array = recall_score(
        truths, guesses, labels=EXPRESSIONS, average=None, zero_division=0
    )
    return {
        "split": f"FERPlus PrivateTest: {len(truths)} faces that copy no training face",
        "accuracy": _rounded(np.mean(truths == guesses)),
        "mean_recall": _rounded(recalls.mean()),
        "per_class_recall": dict(zip(EXPRESSIONS, map(_rounded, recalls), strict=True)),
    }


def _rounded(share: Any) -> float:
    return round(float(share), 3)
