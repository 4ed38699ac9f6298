"""Datasets whose file names hold the label and the subject."""

import re
from pathlib import Path

from edgefer.edge.sources.folders import files_under
from edgefer.edge.sources.photos import is_photo
from edgefer.edge.sources.video import is_video
from edgefer.export.datasets.dataset import Dataset, Sample

_JAFFE = {
    "AN": "anger", "DI": "disgust", "FE": "fear", "HA": "happiness", "NE": "neutral",
    "SA": "sadness", "SU": "surprise",
}  # fmt: skip
_CREMA_D = {
    "ANG": "anger", "DIS": "disgust", "FEA": "fear", "HAP": "happiness", "NEU": "neutral",
    "SAD": "sadness",
}  # fmt: skip
_RAVDESS = {
    "01": "neutral", "02": "calm", "03": "happiness", "04": "sadness", "05": "anger", "06": "fear",
    "07": "disgust", "08": "surprise",
}  # fmt: skip
# Files whose named groups are equal show the same take, and only one is kept, or a split could
# leak. RAVDESS has each take with and without sound, and CREMA-D comes in two formats.
_SCHEMES = (
    ("JAFFE", r"(?P<subject>[A-Z]{2})[.-](?P<code>[A-Z]{2})(?P<take>\d(\.\d+)?)", _JAFFE),
    (
        "CREMA-D",
        r"(?P<subject>\d{4})_(?P<take>[A-Z]{3})_(?P<code>[A-Z]{3})_(?P<level>\w+)",
        _CREMA_D,
    ),
    (
        "RAVDESS",
        r"0[12]-(?P<voice>0[12])-(?P<code>0[1-8])-(?P<take>0[12]-0[12]-0[12])-(?P<subject>\d\d)",
        _RAVDESS,
    ),
)


def read_named(root: Path) -> Dataset | None:
    media = [path for path in files_under(root, 3) if is_photo(path) or is_video(path)]
    for layout, pattern, labels in _SCHEMES:
        takes: dict[object, Sample] = {}
        left_out = {}
        for path in media:
            match = re.fullmatch(pattern, path.stem.upper())
            if match and match["code"] in labels:
                sample = Sample(path, labels[match["code"]], match["subject"])
                takes.setdefault(match.groups(), sample)
            else:
                left_out[str(path)] = f"it is not named as {layout} names its files"
        if len(takes) > len(left_out):
            return Dataset(layout, list(takes.values()), left_out)
    return None
