"""Readers for the data folder that the embedded models learn from (docs/training.md)."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.sources.photos import PhotoSource, is_photo
from edgefer.edge.sources.source import View
from edgefer.export.datasets import fer2013

log = logging.getLogger(__name__)

FER_SIDE = fer2013.SIDE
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
        return self.blended(ORIGINAL_LABEL_VOTES)

    def blended(self, original_label_votes: float) -> Array:
        """Training targets: each face's votes and original label, summing to 1."""
        votes = self.votes + original_label_votes * np.eye(len(EXPRESSIONS))[self.original_labels]
        return np.asarray(votes / votes.sum(axis=1, keepdims=True), np.float32)


def read_grey(path: Path) -> Image:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise FileNotFoundError(f"cannot read {path}")
    return image


def read_ferplus(data: Path, usage: str) -> VotedFaces:
    """One split, without copies of training faces and faces voted "unknown" or "not a face"."""
    voted, original = (
        fer2013.read_fer2013(data / "ferplus", with_votes=votes) for votes in (True, False)
    )
    if voted is None or original is None:
        raise FileNotFoundError(f"FER-2013 is not in {data / 'ferplus'}")
    samples = voted.in_part(usage).samples
    original_labels = {sample.path: sample.label for sample in original.samples}
    return VotedFaces(
        images=np.array([sample.pixels for sample in samples]),
        votes=np.array([sample.votes for sample in samples]),
        labels=np.array([EXPRESSIONS.index(sample.label) for sample in samples]),
        original_labels=np.array([EXPRESSIONS.index(original_labels[s.path]) for s in samples]),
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


def read_photos(folder: Path, longest_side: int) -> Iterator[Image]:
    """The photos under a folder, in order and in BGR, shrunk to at most `longest_side`."""
    paths = sorted(filter(is_photo, folder.rglob("*")))
    if not paths:
        raise FileNotFoundError(f"there are no photos in {folder}")
    photos = PhotoSource(str(folder), paths, View((longest_side,) * 2), on_bad_photo=log.warning)
    return (photo.image for photo in photos)
