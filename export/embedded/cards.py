"""The model cards of the embedded artifacts."""

from typing import Any

_FER = "FER-2013 Training (Goodfellow et al. 2013) with the FERPlus votes (Barsoum et al. 2016)"
_MARKED = "HELEN and AFW photos with the 300-W landmarks (Sagonas et al.)"
_TERMS = (
    "Not for commercial use: the 300-W annotations exclude it. FER-2013 is web photos with no "
    "clear licence; the FERPlus votes are under the MIT licence."
)
_LIMITS = (
    "It names visible expressions, not feelings. Accuracy by age, sex or skin tone has not been "
    "measured. Contempt, disgust and fear had few examples."
)

CARDS: dict[str, dict[str, Any]] = {
    "detector": {
        "summary": "Proposes faces: five convolutions on each level of an image pyramid.",
        "data": ["HELEN and AFW photos, model-labelled by YuNet (MIT)", _FER, "drawn textures"],
        "terms": _TERMS,
    },
    "landmarker": {
        "summary": "Places 68 landmarks in a 64x64 crop, and scores whether a face is there.",
        "data": [_MARKED, f"{_FER}, its landmarks model-labelled by dlib's 68-point predictor"],
        "terms": _TERMS,
    },
    "default": {
        "summary": "A small network on the aligned 48x48 face, distilled from a fine-tuned CLIP.",
        "data": [
            _FER,
            f"morphs of those faces, and {_MARKED}, both model-labelled by the teacher",
            "blends of those faces, warped into each expression's action units",
            "the teacher began as OpenAI's CLIP ViT-B/32 (MIT)",
        ],
        "terms": _TERMS,
        "development_sets": "FERPlus PublicTest, CK+ and JAFFE guided the offsets and poses",
        "limits": _LIMITS,
    },
    "geometry": {
        "summary": "A linear model on selected, scale-free, signed distances between landmarks.",
        "data": [f"{_FER}, its landmarks model-labelled by the embedded landmarker and by dlib"],
        "terms": _TERMS,
        "development_sets": "CK+ guided the class offsets and the use of a person's resting face",
        "limits": _LIMITS,
    },
}
