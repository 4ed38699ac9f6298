"""The expression labels of the embedded models."""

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
