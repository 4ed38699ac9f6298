"""AffectNet, in the two forms that its owners hand out."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_text
from edgefer.export.datasets.dataset import Dataset, Sample

LABELS = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt")
NO_EXPRESSION = ("8", "9", "10")
LISTS = {"train": "training.csv", "val": "validation.csv"}
EXPRESSION_COLUMN = 6


def read_affectnet(root: Path) -> Dataset | None:
    dataset = Dataset("AffectNet", [])
    for part, is_cropped, picture, code in list(_face_crops(root)) or _listed_photos(root):
        if label := {str(number): name for number, name in enumerate(LABELS)}.get(code):
            dataset.samples.append(Sample(picture, label, None, part, is_cropped))
        elif code in NO_EXPRESSION:
            dataset.left_out[str(picture)] = "it is marked none, uncertain or not a face"
        else:
            raise DatasetError(f"{picture} has no label number from 0 to 10", hint="get it again")
    return dataset if dataset.samples else None


def _face_crops(root: Path) -> Iterator[tuple[str, bool, Path, str]]:
    """train_set/images/7.jpg, with its label in train_set/annotations/7_exp.npy; val_set alike."""
    for part in LISTS:
        folder = root / f"{part}_set"
        for path in sorted(folder.glob("annotations/[!.]*_exp.npy")):
            try:
                code = str(int(np.load(path).item()))
            except (ValueError, EOFError, OverflowError) as error:
                raise DatasetError(f"{path} holds no label number", hint="get it again") from error
            yield part, True, folder / "images" / f"{path.stem.removesuffix('_exp')}.jpg", code


def _listed_photos(root: Path) -> Iterator[tuple[str, bool, Path, str]]:
    """Manually_Annotated_Images, listed in training.csv and validation.csv."""
    photos = root / "Manually_Annotated_Images"
    if not photos.is_dir():
        photos = root / "Manually_Annotated_compressed" / photos.name
    for part, name in LISTS.items() if photos.is_dir() else ():
        tables = (root / "Manually_Annotated_file_lists" / name, root / name)
        for table in [table for table in tables if table.exists()][:1]:
            # Some copies lack the line of titles, so the columns are taken by position.
            for row in csv.reader(read_text(table).splitlines()):
                if row and row[0] != "subDirectory_filePath":
                    code = row[EXPRESSION_COLUMN] if len(row) > EXPRESSION_COLUMN else ""
                    yield part, False, photos / row[0], code.strip()
