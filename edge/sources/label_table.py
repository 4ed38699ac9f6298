"""A CSV of path, label and optional subject, as spreadsheets and people save it."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.core.files import read_text
from edgefer.edge.core.labels import canonical_label, plain_name
from edgefer.edge.core.limits import MAX_STUDY_FILES
from edgefer.edge.sources.folders import visible_entries

TABLE_SUFFIXES = {".csv", ".tsv"}
DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
HEADER_WITHIN_BYTES = 1 << 16
COLUMN_NAMES = {
    "path": ("path", "file", "filename", "filepath", "pth", "clip", "video", "image", "photo"),
    "label": ("label", "expression", "emotion", "class"),
    "subject": ("subject", "subjectid", "person", "actor", "participant"),
}


class Row(NamedTuple):
    """One listed file. `label` and `subject` are empty where the table gives none.

    Attributes:
        label: In its canonical form, so that it can be compared with a model's label.
        subject: As the table first spells it.
    """

    path: Path
    label: str
    subject: str


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def holds_label_table(path: Path) -> bool:
    """Whether a file exists and begins as a label CSV does."""
    if not path.is_file():
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            _find_header(file.read(HEADER_WITHIN_BYTES), path, needs_labels=False)
    except (OSError, DatasetError):
        return False
    return True


def read_label_table(path: Path, *, needs_labels: bool) -> list[Row]:
    """Each listed file, once. Paths are relative to the table's folder."""
    text = read_text(path)
    if text.count("\n") > MAX_STUDY_FILES + HEADER_WITHIN_ROWS:
        raise DatasetError(f"{path} is too long: the limit is {MAX_STUDY_FILES:,} rows", "split it")
    delimiter, header_line, columns = _find_header(text, path, needs_labels)
    listing = cache(_by_plain_name)
    rows: dict[Path, Row] = {}
    spellings: dict[str | None, str] = {None: ""}
    for line, cells in _rows(text, delimiter, path):
        if line <= header_line or _columns(cells) == columns:
            continue
        values = {name: "".join(cells[place : place + 1]) for name, place in columns.items()}
        if any("\n" in value for value in values.values()):
            raise DatasetError(f"{path}: a quote before line {line} is not closed")
        if not values["path"] or (needs_labels and not values["label"]):
            missing = "label" if values["path"] else "path"
            raise DatasetError(
                f"{path}, line {line}: the {missing} is missing",
                hint="fill it in or remove the row",
            )
        subject = values.get("subject", "")
        row = Row(
            _locate(path.parent, values["path"], listing),
            canonical_label(values.get("label", "")),
            spellings.setdefault(subject_key(subject), subject),
        )
        # A repeated row would count one clip twice, or put it on both sides of a split.
        if rows.setdefault(row.path, row) != row:
            raise DatasetError(
                f"{path}, line {line}: {values['path']} is listed twice, and differently"
            )
    if not any(listed.exists() for listed in rows):
        raise DatasetError(
            f"{path} names no file that exists",
            hint=f"paths are relative to {path.absolute().parent}",
        )
    return list(rows.values())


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


def _find_header(text: str, path: Path, needs_labels: bool) -> tuple[str, int, dict[str, int]]:
    """The delimiter, the header's line number, and the place of each known column."""
    start = "\n".join(text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS])
    for second in ["label"] if needs_labels else ["label", "subject"]:
        for delimiter in DELIMITERS:
            for line, cells in _rows(start, delimiter, path):
                if {"path", second} <= (columns := _columns(cells)).keys():
                    return delimiter, line, columns
    raise DatasetError(
        f"{path} has no header row that names path and label",
        hint="add one that reads path,label,subject",
    )


def subject_key(text: str) -> str | None:
    """The form in which two spellings of one subject are equal."""
    name = plain_name(text)
    # A spreadsheet turns 007 into 7, and only in the rows that were edited.
    return (name.lstrip("0") or "0") if name.isdecimal() else name or None


def _locate(folder: Path, written: str, listing: Callable[[Path], dict[str, list[str]]]) -> Path:
    """Find a file whatever its letter case, as Windows and macOS would have."""
    path = folder
    for part in Path(written.replace("\\", "/")).parts:
        if path.is_dir() and not (path / part).exists():
            matches = listing(path).get(plain_name(part), [])
            part = matches[0] if len(matches) == 1 else part
        path /= part
    return path


def _by_plain_name(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for path in visible_entries(folder):
        names.setdefault(plain_name(path.name), []).append(path.name)
    return names
