"""A CSV of path, label and optional subject, as spreadsheets and people save it."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.labels import canonical_label, plain_name
from edgefer.edge.sources.folders import visible_entries
from edgefer.export.datasets.dataset import Dataset, Sample, read_text

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
COLUMN_NAMES = {
    "path": ("path", "file", "filename", "filepath", "clip", "video", "image", "photo"),
    "label": ("label", "expression", "emotion", "class"),
    "subject": ("subject", "subjectid", "person", "actor", "participant"),
}


def read_table(path: Path) -> Dataset:
    """Paths are relative to the table's folder."""
    text = read_text(path)
    delimiter, header_line, columns = _find_header(text, path)
    samples: dict[Path, Sample] = {}
    for line, cells in _rows(text, delimiter, path):
        if line <= header_line or _columns(cells) == columns:
            continue
        values = {name: "".join(cells[place : place + 1]) for name, place in columns.items()}
        if any("\n" in value for value in values.values()):
            raise DatasetError(f"{path}: a quote before line {line} is not closed")
        if not values["path"] or not values["label"]:
            missing = "label" if values["path"] else "path"
            raise DatasetError(
                f"{path}, line {line}: the {missing} is missing",
                hint="fill it in or remove the row",
            )
        sample = Sample(
            _locate(path.parent, values["path"]),
            canonical_label(values["label"]),
            _subject(values.get("subject", "")),
        )
        # A repeated row would put one clip on both sides of a split.
        if samples.setdefault(sample.path, sample) != sample:
            raise DatasetError(
                f"{path}, line {line}: {values['path']} is listed twice, and differently"
            )
    if not any(sample_path.exists() for sample_path in samples):
        raise DatasetError(
            f"{path} names no file that exists",
            hint=f"paths are relative to {path.absolute().parent}",
        )
    return Dataset("a label CSV", list(samples.values()))


def _rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, with their line numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip(" \t\xa0\u200b\ufeff\x1a\n") for cell in row]
            is_comment = cells and cells[0].startswith("#") and not any(cells[1:])
            if any(cells) and not is_comment:
                yield reader.line_num, cells
    except csv.Error as error:
        raise DatasetError(
            f"{path}, line {reader.line_num}: {error}", hint="is a quote unclosed?"
        ) from error


def _columns(cells: list[str]) -> dict[str, int]:
    names = ["".join(filter(str.isalnum, plain_name(cell))) for cell in cells]
    columns = {}
    for column, spellings in COLUMN_NAMES.items():
        if places := [names.index(name) for name in spellings if name in names]:
            columns[column] = places[0]
    return columns


def _find_header(text: str, path: Path) -> tuple[str, int, dict[str, int]]:
    start = "\n".join(text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS])
    for delimiter in DELIMITERS:
        for line, cells in _rows(start, delimiter, path):
            if {"path", "label"} <= (columns := _columns(cells)).keys():
                return delimiter, line, columns
    raise DatasetError(f"{path} has no header row", hint="add one that reads path,label,subject")


def _subject(text: str) -> str | None:
    name = plain_name(text)
    # A spreadsheet turns 007 into 7, and only in the rows that were edited.
    return (name.lstrip("0") or "0") if name.isdecimal() else name or None


def _locate(folder: Path, written: str) -> Path:
    """Find a file whatever its letter case, as Windows and macOS would have."""
    path = folder
    for part in Path(written.replace("\\", "/")).parts:
        if path.is_dir() and not (path / part).exists():
            matches = [
                p.name for p in visible_entries(path) if plain_name(p.name) == plain_name(part)
            ]
            part = matches[0] if len(matches) == 1 else part
        path /= part
    return path
