"""The colour of each label, which the preview and the report share."""

import colorsys
from collections.abc import Iterator, Sequence
from itertools import count

from edgefer.edge.core.labels import canonical_label

# All colours are light enough to carry dark text, and to show on a dark page.
_EXPRESSION_COLOURS = {
    "anger": "#ef6461",
    "contempt": "#c792ea",
    "disgust": "#a3be4c",
    "fear": "#f78c4c",
    "happiness": "#ffd23f",
    "neutral": "#8d99ae",
    "sadness": "#5aa9e6",
    "surprise": "#4dd9c0",
}
_FURTHER_COLOURS = ("#ff8fc7", "#3fb56b", "#8880ff", "#c49a6c", "#b5e2ff", "#e060d8", "#c8f5a0")
_GOLDEN_RATIO = 0.618034


def label_colours(labels: Sequence[str]) -> dict[str, str]:
    """A different CSS hex colour for each label.

    The eight expressions always have the same colours. Other labels get theirs in the order in
    which they are given, so pass them in the model's order.
    """
    unused = dict(_EXPRESSION_COLOURS)
    further = _further_colours()
    return {
        label: unused.pop(canonical_label(label), "") or next(further)
        for label in dict.fromkeys(labels)
    }


def _further_colours() -> Iterator[str]:
    yield from _FURTHER_COLOURS
    # Steps of the golden ratio keep each new hue far from the recent ones.
    for step in count():
        hue = step * _GOLDEN_RATIO % 1
        lightness = 0.55 + 0.25 * (step * 2**0.5 % 1)
        channels = colorsys.hls_to_rgb(hue, lightness, 0.6)
        yield "#" + bytes(round(255 * channel) for channel in channels).hex()
