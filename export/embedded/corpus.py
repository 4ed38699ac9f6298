"""Readers for the data folder that the embedded models learn from (docs/training.md)."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.arrays import Array, Image, Points
from edgefer.edge.labels import EXPRESSIONS

FER_SIDE = 48
FER2013_CLASSES = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
# FER-2013's own label came from the image search that found the photo. It is noisy, but it is
# the only second opinion on the rare classes.
ORIGINAL_LABEL_VOTES = 1.5


@dataclass(frozen=True)
class VotedFaces:
    """48x48 grey faces with their votes, in the order of `EXPRESSIONS`."""

    images: Array
    votes: Array
    labels: Array
    original_labels: Array

    @property
    def distributions(self) -> Array:
        """Training targets: each face's votes and original label, summing to 1."""
        votes = self.votes + ORIGINAL_LABEL_VOTES * np.eye(len(EXPRESSIONS))[self.original_labels]
        return np.asarray(votes / votes.sum(axis=1, keepdims=True), np.float32)


def read_grey(path: Path) -> Image:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise FileNotFoundError(f"cannot read {path}")
    return image


def _read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def read_ferplus(data: Path, usage: str) -> VotedFaces:
    """One split, without copies of training faces and faces voted "unknown" or "not a face"."""
    folder = data / "ferplus"
    rows, ballots = _read_rows(folder / "rows.csv"), _read_rows(folder / "fer2013new.csv")
    columns = [name for name in ballots[0] if name in EXPRESSIONS]
    votes = np.array([[int(ballot[name]) for name in columns] for ballot in ballots])
    doubts = np.array([max(int(ballot["unknown"]), int(ballot["NF"])) for ballot in ballots])
    in_split = np.array([row["Usage"] == usage for row in rows])
    is_copy = np.array([row["copy_of_training"] == "1" for row in rows])
    kept = in_split & (votes.max(axis=1) > doubts) & ~(is_copy & (usage != "Training"))
    # A tie goes to the file's first column, so the winner is found before columns are reordered.
    labels = np.array([EXPRESSIONS.index(columns[winner]) for winner in votes.argmax(axis=1)])
    original = np.array([EXPRESSIONS.index(FER2013_CLASSES[int(row["emotion"])]) for row in rows])
    return VotedFaces(
        images=read_grey(folder / "images.png").reshape(-1, FER_SIDE, FER_SIDE)[kept],
        votes=votes[kept][:, [columns.index(name) for name in EXPRESSIONS]],
        labels=labels[kept],
        original_labels=original[kept],
    )


def read_marked_faces(data: Path, split: str) -> list[tuple[Image, Points]]:
    """Photos with one face's 68 points each, counted from 0."""
    return [
        (
            read_grey(path.with_suffix(".jpg")),
            np.loadtxt(path, np.float32, skiprows=3, max_rows=68) - 1,
        )
        for path in sorted((data / "landmarks" / split).glob("*.pts"))
    ]


def read_scenes(data: Path) -> list[Image]:
    return [read_grey(path) for path in sorted((data / "scenes").glob("*.jpg"))]
