"""RAF-DB's basic set: EmoLabel/list_patition_label.txt, and Image/aligned or Image/original."""

from pathlib import Path

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_text
from edgefer.export.datasets.dataset import Dataset, Sample

LISTING = "EmoLabel/list_patition_label.txt"  # The misspelling is the dataset's own.
LABELS = {
    "1": "surprise", "2": "fear", "3": "disgust", "4": "happiness", "5": "sadness", "6": "anger",
    "7": "neutral",
}  # fmt: skip


def read_rafdb(root: Path) -> Dataset | None:
    root = root / "basic" if (root / "basic" / LISTING).exists() else root
    if not (root / LISTING).exists():
        return None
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
