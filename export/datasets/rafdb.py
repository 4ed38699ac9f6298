"""RAF-DB's basic set: EmoLabel/list_patition_label.txt, and Image/aligned or Image/original.

Or its aligned faces, sorted into folders that are named for the label numbers.
"""

import re
from pathlib import Path

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_text
from edgefer.edge.sources.folders import files_under
from edgefer.export.datasets.dataset import Dataset, Sample

LISTING = "EmoLabel/list_patition_label.txt"  # The misspelling is the dataset's own.
LABELS = {
    "1": "surprise", "2": "fear", "3": "disgust", "4": "happiness", "5": "sadness", "6": "anger",
    "7": "neutral",
}  # fmt: skip
_ALIGNED_NAME = re.compile(r"(train|test)_\d+_aligned\.jpg")


def read_rafdb(root: Path) -> Dataset | None:
    root = root / "basic" if (root / "basic" / LISTING).exists() else root
    if not (root / LISTING).exists():
        return _read_numbered(root)
    # An original photo may show other people, so the aligned faces are preferred.
    aligned = (root / "Image/aligned").is_dir()
    samples = []
    for number, line in enumerate(read_text(root / LISTING).splitlines(), 1):
        match line.split():
            case []:
                pass
            case [name, code] if code in LABELS:
                file = f"aligned/{Path(name).stem}_aligned.jpg" if aligned else f"original/{name}"
                part = name.partition("_")[0]
                samples.append(Sample(root / "Image" / file, LABELS[code], None, part, aligned))
            case _:
                raise DatasetError(
                    f"{root / LISTING}, line {number}: expected a name and a label from 1 to 7"
                )
    return Dataset("RAF-DB", samples)


def _read_numbered(root: Path) -> Dataset | None:
    """train/4/train_00003_aligned.jpg. The file's name shows that the numbers are RAF-DB's."""
    faces = [path for path in files_under(root, 3) if _ALIGNED_NAME.fullmatch(path.name)]
    # A copy that counts from 0 may have any order.
    if {path.parent.name for path in faces} != LABELS.keys():
        return None
    samples = [
        Sample(path, LABELS[path.parent.name], None, path.name.partition("_")[0], cropped=True)
        for path in faces
    ]
    return Dataset("RAF-DB", samples)
