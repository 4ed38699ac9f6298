"""FER-2013: fer2013.csv, or all faces packed into one PNG beside rows.csv; and FERPlus's votes."""

import csv
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_text
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.export.datasets.dataset import Dataset, Sample

SIDE = 48
TABLE = "fer2013.csv"
VOTES = "fer2013new.csv"
PACKED_ROWS = "rows.csv"
PACKED_IMAGES = "images.png"
CLASSES = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
TRAINING = "training"
TEST = "privatetest"
LAYOUT = "FER-2013"
VOTED_LAYOUT = "FERPlus"


def read_fer2013(path: Path, *, with_votes: bool = True) -> Dataset | None:
    """FERPlus's labels replace the original ones if its file lies beside the pictures."""
    folder = path if path.is_dir() else path.parent
    if path.is_file() and path.name.lower() not in (TABLE, VOTES):
        return None
    is_packed = (folder / PACKED_ROWS).exists() and (folder / PACKED_IMAGES).exists()
    if not is_packed and not (folder / TABLE).exists():
        return None
    table = folder / (PACKED_ROWS if is_packed else TABLE)
    try:
        rows = _read_rows(table)
        samples = [
            Sample(
                table / str(number),
                dict(enumerate(CLASSES))[int(row["emotion"])],
                part=row["Usage"].lower(),
                cropped=True,
                pixels=pixels,
            )
            for number, (row, pixels) in enumerate(zip(rows, _faces(folder, rows), strict=True))
        ]
        dataset = Dataset(LAYOUT, samples)
        if with_votes and (folder / VOTES).exists():
            dataset = _voted(samples, _read_rows(folder / VOTES))
    except (KeyError, ValueError, TypeError, AttributeError, OverflowError, csv.Error) as error:
        raise DatasetError(
            f"FER-2013 in {folder} is cut or altered ({error!r})", hint="get it again"
        ) from error
    return _without_copies(dataset, samples)


def _read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(read_text(path).splitlines()))


def _faces(folder: Path, rows: list[dict[str, str]]) -> Array:
    if not rows:
        return np.empty((0, SIDE, SIDE), np.uint8)
    if not (folder / PACKED_IMAGES).exists() or "pixels" in rows[0]:
        faces = np.loadtxt([row["pixels"] for row in rows], np.uint8)
    else:
        content = np.fromfile(folder / PACKED_IMAGES, np.uint8)
        faces = np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE))
    return faces.reshape(-1, SIDE, SIDE)


def _voted(samples: list[Sample], ballots: list[dict[str, str]]) -> Dataset:
    """Relabel the samples by FERPlus's votes. Rows match by position, as some have no name."""
    dataset = Dataset(VOTED_LAYOUT, [])
    for sample, ballot in zip(samples, ballots, strict=True):
        # A tie goes to the file's first column.
        winner = max((name for name in ballot if name in EXPRESSIONS), key=lambda n: int(ballot[n]))
        if int(ballot[winner]) > max(int(ballot["unknown"]), int(ballot["NF"])):
            votes = np.array([int(ballot[name]) for name in EXPRESSIONS])
            dataset.samples.append(replace(sample, label=winner, votes=votes))
        else:
            dataset.left_out[str(sample.path)] = "it was voted unknown or not a face"
    return dataset


def _without_copies(dataset: Dataset, all_samples: list[Sample]) -> Dataset:
    def content(sample: Sample) -> bytes:
        return np.asarray(sample.pixels).tobytes()

    trained_on = {content(sample) for sample in all_samples if sample.part == TRAINING}
    kept = []
    for sample in dataset.samples:
        if sample.part != TRAINING and content(sample) in trained_on:
            dataset.left_out[str(sample.path)] = "it is a test face that copies a training face"
        else:
            kept.append(sample)
    return replace(dataset, samples=kept)
