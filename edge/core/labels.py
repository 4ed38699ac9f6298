"""The names of expressions, signals and facial actions."""

import unicodedata

EXPRESSIONS = (
    "anger",
    "contempt",
    "disgust",
    "fear",
    "happiness",
    "neutral",
    "sadness",
    "surprise",
)
NEUTRAL = "neutral"
ANGLES = ("yaw", "pitch", "roll")
"""The signals that are in degrees. The others run from 0 to 1."""
SIGNALS = (*ANGLES, "facing", "eyes_closed", "mouth_open", "speaking", "quality")
ACTIONS = (
    "browDownLeft", "browDownRight",
    "browInnerUp",
    "browOuterUpLeft", "browOuterUpRight",
    "eyeBlinkLeft", "eyeBlinkRight",
    "eyeLookDownLeft", "eyeLookDownRight",
    "eyeLookInLeft", "eyeLookInRight",
    "eyeLookOutLeft", "eyeLookOutRight",
    "eyeLookUpLeft", "eyeLookUpRight",
    "eyeSquintLeft", "eyeSquintRight",
    "eyeWideLeft", "eyeWideRight",
    "jawOpen",
    "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthPucker",
    "mouthSmileLeft", "mouthSmileRight",
    "mouthUpperUpLeft", "mouthUpperUpRight",
)  # fmt: skip
"""The blendshapes that the embedded landmarker gives, in the order of its output."""

_OTHER_NAMES = {
    "anger": ("angry",),
    "contempt": ("contemptuous",),
    "disgust": ("disgusted",),
    "fear": ("afraid", "fearful", "scared"),
    "happiness": ("happy", "joy"),
    "sadness": ("sad",),
    "surprise": ("surprised",),
}
_USUAL_NAME = {other: label for label, others in _OTHER_NAMES.items() for other in others}


def plain_name(text: str) -> str:
    """The form in which names that differ only in case, spacing or Unicode form are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\u200b", "").casefold().split())


def canonical_label(text: str) -> str:
    """The one spelling of a label: `Happy` and `happy ` both become `happiness`."""
    name = plain_name(text).removesuffix(".")
    return _USUAL_NAME.get(name, name)
