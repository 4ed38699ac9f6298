"""Datasets whose folders are named for their labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from edgefer.edge.core.labels import EXPRESSIONS, canonical_label, plain_name
from edgefer.edge.sources.folders import inner_folders, visible_entries
from edgefer.edge.sources.photos import is_photo
from edgefer.edge.sources.video import is_video
from edgefer.export.datasets.dataset import Dataset, Sample

PARTS = {"train", "training", "val", "valid", "validation", "test", "testing"}
MAX_DEPTH = 3


def read_folders(root: Path, depth: int = MAX_DEPTH) -> Dataset | None:
    """Read LABEL/..., PART/LABEL/... or SUBJECT/LABEL/..."""
    outer = inner_folders(root)
    inner = [label for folder in outer for label in inner_folders(folder)]
    # An unpacked download often has one more folder around it. A lone label's folder is not
    # entered in this way, since it holds no folders that are named for expressions.
    if len(outer) == 1 and depth:
        deeper = [path for folder in inner for path in inner_folders(folder)]
        if _are_expressions(inner) or _are_expressions(deeper):
            return read_folders(outer[0], depth - 1)
    if outer and all(folder.name.lower() in PARTS for folder in outer):
        samples = [
            replace(sample, part=label.parent.name.lower())
            for label in inner
            for sample in _label_samples(label)
        ]
        return Dataset("a folder for each part and label", samples)
    if _are_expressions(inner) and not _are_expressions(outer):
        return _read_by_subject(root, inner)
    samples = [sample for label in outer for sample in _label_samples(label)]
    return Dataset("a folder for each label", samples) if samples else None


def _read_by_subject(root: Path, inner: list[Path]) -> Dataset:
    """SUBJECT/LABEL/TAKE, as in MUG (001/anger/take000) and eNTERFACE05 (subject 1/anger/...)."""
    # MUG's "mixed" and "extra" takes show no one expression.
    unlabelled = [folder for folder in inner if folder.name.lower() in ("mixed", "extra")]
    samples = [
        Sample(path, canonical_label(label.name), plain_name(label.parent.name))
        for label in inner
        if label not in unlabelled
        for path in _media(label, MAX_DEPTH)
    ]
    left_out = {str(folder.relative_to(root)): "it has no single label" for folder in unlabelled}
    uncut = _uncut_recordings(samples)
    left_out |= {
        str(path.relative_to(root)): "eNTERFACE05's subject 6 is not cut into sentences"
        for path in uncut
    }
    samples = [sample for sample in samples if sample.path not in uncut]
    return Dataset("a folder for each subject and label", samples, left_out)


def _uncut_recordings(samples: list[Sample]) -> list[Path]:
    """eNTERFACE05 has a folder for each sentence, except for subject 6.

    That subject's videos are whole recordings, so their label does not describe one expression.
    """
    loose = [s for s in samples if not plain_name(s.path.parent.name).startswith("sentence")]
    is_enterface = len(loose) < len(samples)
    return [sample.path for sample in loose if is_enterface and sample.subject == "subject 6"]


def _are_expressions(folders: list[Path]) -> bool:
    """Whether most of the names are expressions. One is too few: a subject may be called Joy."""
    names = {canonical_label(folder.name) for folder in folders}
    return len(names & set(EXPRESSIONS)) > max(len(names) / 2, 1)


def _label_samples(folder: Path) -> Iterator[Sample]:
    """A folder between the label and its clips names the subject, as `edgefer record` writes it."""
    for path in _media(folder, MAX_DEPTH):
        between = path.relative_to(folder).parts[:-1]
        yield Sample(
            path, canonical_label(folder.name), plain_name(between[0]) if between else None
        )


def _media(folder: Path, depth: int) -> Iterator[Path]:
    """Videos, loose photos, and inner folders that hold only photos: those are clips of frames."""
    files = [path for path in visible_entries(folder) if not path.is_dir()]
    inner = inner_folders(folder)
    videos = list(filter(is_video, files))
    photos = list(filter(is_photo, files))
    if photos and not videos and not inner and depth < MAX_DEPTH:
        yield folder if len(photos) > 1 else photos[0]
        return
    yield from videos
    # A picture named like a video is its thumbnail.
    video_stems = {video.stem for video in videos}
    yield from (photo for photo in photos if photo.stem not in video_stems)
    for path in inner if depth else ():
        yield from _media(path, depth - 1)
