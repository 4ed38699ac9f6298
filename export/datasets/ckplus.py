"""CK+: Emotion/S005/001/S005_001_00000011_emotion.txt, with Landmarks and images alike."""

import re
from pathlib import Path

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_text
from edgefer.edge.sources.folders import files_under, inner_folders, visible_entries
from edgefer.edge.sources.photos import photos_in
from edgefer.export.datasets.dataset import Dataset, Sample

LANDMARKER = "ck+"
LABELS = ("neutral", "anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")
_FRAME_NAME = re.compile(r"S\d+_\d+_(\d+)")


def read_ckplus(root: Path, *, landmark_files: bool) -> Dataset | None:
    """With `landmark_files`, CK+'s own landmarks stand in for its pictures, if they are there."""
    folders = {folder.name.lower(): folder for folder in inner_folders(root)}
    emotion = folders.get("emotion")
    labelled = (
        [p for p in files_under(emotion, 2) if p.name.endswith("_emotion.txt")] if emotion else []
    )
    if emotion is None or not labelled:
        return None
    use_files = landmark_files and "landmarks" in folders
    frames_root = folders["landmarks"] if use_files else folders.get("cohn-kanade-images")
    if frames_root is None:
        raise DatasetError(
            f"{root} has no cohn-kanade-images folder", hint="unpack it beside Emotion"
        )
    samples = []
    left_out = {}
    for label_file in labelled:
        sequence = label_file.parent.relative_to(emotion)
        folder = frames_root / sequence
        frames = []
        if folder.is_dir():
            listed = visible_entries(folder) if use_files else photos_in(folder)
            frames = [path for path in listed if _FRAME_NAME.match(path.name)]
        # The label file is named for the peak, which is the last frame.
        length = _number(label_file)
        if list(map(_number, frames)) == list(range(1, length + 1)):
            files = tuple(frames) if use_files else ()
            samples.append(
                Sample(folder, _label(label_file), sequence.parts[0], landmark_files=files)
            )
        else:
            left_out[str(sequence)] = "its sequence of frames is incomplete"
    return Dataset("CK+ landmark files" if use_files else "CK+", samples, left_out)


def _number(path: Path) -> int:
    """The frame number in a name; without one, a number that no sequence reaches."""
    match = _FRAME_NAME.match(path.name)
    return int(match[1]) if match else 1 << 10


def _label(path: Path) -> str:
    try:
        return dict(enumerate(LABELS))[int(float(read_text(path)))]
    except (ValueError, KeyError, OverflowError) as error:
        raise DatasetError(f"{path} holds no label number from 0 to 7") from error
