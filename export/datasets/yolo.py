"""Faces in YOLO's form: for each photo, a text file that holds its class number and box."""

import re
from pathlib import Path

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_limited, read_text
from edgefer.edge.core.labels import EXPRESSIONS, canonical_label
from edgefer.edge.sources.folders import files_under, inner_folders
from edgefer.edge.sources.photos import is_photo
from edgefer.export.datasets.dataset import Dataset, Sample
from edgefer.export.datasets.folders import PARTS

MIN_CROPPED_SIDE = 0.9
_BOX = re.compile(rb"(\d{1,4})(?:[ \t]+[\d.e-]+){2}[ \t]+([01](?:\.\d*)?)[ \t]+([01](?:\.\d*)?)")


def read_yolo(root: Path) -> Dataset | None:
    """The text file lies beside its photo, or at the same place under `labels` for `images`."""
    # Any other folder may be named for a label, which then counts instead.
    if {folder.name.lower() for folder in inner_folders(root)} - PARTS - {"images", "labels"}:
        return None
    files = list(files_under(root, 2))
    texts = {path for path in files if path.suffix == ".txt"}
    photos = list(filter(is_photo, files)) if texts else []
    found = {}
    left_out = {}
    for photo in photos:
        parts = photo.relative_to(root).with_suffix(".txt").parts
        apart = root.joinpath(*("labels" if part == "images" else part for part in parts))
        text = next(iter({apart, root.joinpath(*parts)} & texts), None)
        if text and (box := _BOX.fullmatch(read_limited(text, DatasetError).strip())):
            found[photo] = box
        else:
            left_out[str(photo)] = "it has no text file with exactly one face"
    numbers = {int(box[1]) for box in found.values()}
    if len(found) <= len(left_out) or len(numbers) < 2:
        return None
    names = _class_names(root, numbers)
    if max(numbers) >= len(names):
        raise DatasetError(
            f"{root} does not name class {max(numbers)}",
            hint="list the classes in classes.txt, one on each line",
        )
    samples = []
    for photo, box in found.items():
        folders = {folder.lower() for folder in photo.relative_to(root).parts[:-1]}
        is_cropped = min(float(box[2]), float(box[3])) >= MIN_CROPPED_SIDE
        label = canonical_label(names[int(box[1])])
        samples.append(Sample(photo, label, None, min(folders & PARTS, default=None), is_cropped))
    return Dataset("a YOLO text file for each photo", samples, left_out)


def _class_names(root: Path, numbers: set[int]) -> list[str]:
    """Unnamed classes are taken as AffectNet's eight, which such copies number alphabetically."""
    if (root / "classes.txt").exists():
        return read_text(root / "classes.txt").strip().splitlines()
    if (root / "data.yaml").exists():
        # The value of `names`: a list in brackets, or lines of `- name` or `0: name`.
        settings = re.sub(r"#.*", "", read_text(root / "data.yaml"))
        value = re.search(r"^names:\s*(\[.*?\]|.*?(?=^\w|\Z))", settings, re.M | re.S)
        entries = re.findall(r"(?:(\d+) *: *)?['\"]?(\w[\w -]*)", value[1] if value else "")
        return [name for _, name in sorted(entries, key=lambda entry: int(entry[0] or 0))]
    return sorted(EXPRESSIONS) if numbers == set(range(len(EXPRESSIONS))) else []
