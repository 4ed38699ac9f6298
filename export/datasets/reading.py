"""Recognizing a dataset from its layout."""

from pathlib import Path

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.sources.folders import inner_folders, visible_entries
from edgefer.export.datasets.affectnet import read_affectnet
from edgefer.export.datasets.ckplus import read_ckplus
from edgefer.export.datasets.dataset import Dataset
from edgefer.export.datasets.fer2013 import read_fer2013
from edgefer.export.datasets.folders import read_folders
from edgefer.export.datasets.named import read_named
from edgefer.export.datasets.rafdb import read_rafdb
from edgefer.export.datasets.table import read_table
from edgefer.export.datasets.yolo import read_yolo

TABLE_NAME = "labels.csv"


def read_dataset(path: Path, *, landmark_files: bool = False) -> Dataset:
    """Read any known layout. With `landmark_files`, a dataset's own landmarks are used."""
    try:
        if not path.exists():
            raise DatasetError(f"there is no {path}", hint="give a dataset's folder or a label CSV")
        dataset = read_fer2013(path) or (
            _read_folder(path, landmark_files) if path.is_dir() else read_table(path)
        )
    except OSError as error:
        raise DatasetError(f"cannot read {error.filename!s:.300}: {error.strerror}") from error
    if dataset is None or not dataset.samples:
        reasons = set(dataset.left_out.values()) if dataset else ()
        raise DatasetError(
            f"{path} holds no labelled clips or photos{''.join(f' ({why})' for why in reasons)}",
            hint="give a folder with a folder for each label, or a CSV of path,label,subject",
        )
    return dataset


def lies_among(picture: Path, data: Path) -> bool:
    """Whether a picture written there would replace a sample, or be taken for one the next time."""
    picture = picture.resolve()
    if data.resolve() in picture.parents[1:]:
        return True
    try:
        samples = read_dataset(data).samples
    except DatasetError:  # The command reports this when it reads the data itself.
        return False
    return any(s.pixels is None and s.path.resolve() in (picture, picture.parent) for s in samples)


def _read_folder(folder: Path, landmark_files: bool) -> Dataset | None:
    for entry in visible_entries(folder):
        if entry.name.lower() == TABLE_NAME:
            return read_table(entry)
    inner = inner_folders(folder)
    # An unpacked download often has one more folder around it.
    for root in (folder, *inner) if len(inner) == 1 else (folder,):
        known = read_ckplus(root, landmark_files=landmark_files) or read_affectnet(root)
        if known := known or read_fer2013(root) or read_rafdb(root) or read_yolo(root):
            return known
    return read_named(folder) or read_folders(folder)
