"""The videos and photos that a folder or a label CSV stands for. See docs/studies.md."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from edgefer.edge.core.errors import DatasetError, EdgeferError, SourceError, UsageError
from edgefer.edge.core.files import file_identity
from edgefer.edge.core.labels import EXPRESSIONS, canonical_label
from edgefer.edge.core.limits import MAX_STUDY_FILES
from edgefer.edge.sources.folders import inner_folders, visible_entries
from edgefer.edge.sources.label_table import is_table, read_label_table
from edgefer.edge.sources.photos import is_photo, photos_in
from edgefer.edge.sources.video import is_video

MIN_CLIP_FRAMES = 4
MAX_DEPTH = 100


@dataclass
class Study:
    """What the names on a command line stand for.

    Attributes:
        members: For each name, in order, the sources to read. Most names stand for themselves.
        annotations: `true_label` and `subject` for each source that a label CSV lists.
        is_batch: A folder or a label CSV was expanded, and all sources are files on disk.
    """

    members: list[tuple[str, list[str]]] = field(default_factory=list)
    annotations: dict[str, dict[str, str | None]] = field(default_factory=dict)
    is_batch: bool = False

    @property
    def sources(self) -> list[str]:
        return [source for _, sources in self.members for source in sources]

    @property
    def files(self) -> list[Path]:
        """All that is read, the label CSVs included."""
        return [*(local_path(name) for name, _ in self.members), *map(local_path, self.sources)]


def local_path(name: str) -> Path:
    return Path(name.removeprefix("file://"))


def gather_study(
    names: Iterable[str], on_error: Callable[[EdgeferError], None], *, as_clips: bool = False
) -> Study:
    """Expand the folders and label CSVs among `names`.

    Args:
        on_error: Gets each folder, table or row that cannot be read. The rest is still gathered.
        as_clips: A folder of one clip's frames is one source, rather than a source for each photo.
    """
    study = Study()
    is_on_disk = True
    for name in names:
        path = local_path(name)
        sources: list[str] = []
        try:
            # Unlike pathlib's, these tests are false for a name that is too long to be a file's.
            if os.path.isdir(path):  # noqa: PTH112
                sources = _in_folder(name, on_error, as_clips)
            elif is_table(path) and os.path.isfile(path):  # noqa: PTH113
                # A file may be listed both by itself and through its folder.
                sources = list(dict.fromkeys(_in_table(path, study, on_error, as_clips)))
            else:
                sources = [name]
                is_on_disk &= os.path.isfile(path)  # noqa: PTH113
        except (SourceError, DatasetError) as error:
            on_error(error)
        except OSError as error:
            on_error(SourceError(f"cannot read {error.filename!s:.300}: {error.strerror}"))
        study.members.append((name, sources))
    is_expanded = any(sources not in ([], [name]) for name, sources in study.members)
    study.is_batch = is_on_disk and is_expanded
    return study


def _in_table(
    table: Path, study: Study, on_error: Callable[[EdgeferError], None], as_clips: bool
) -> Iterator[str]:
    for row in read_label_table(table, needs_labels=False):
        sources = [str(row.path)]
        if not row.path.is_file() and not row.path.is_dir():
            on_error(SourceError(f"{table} lists {row.path}, and there is no such file"))
            continue
        if row.path.is_dir():
            try:
                sources = _in_folder(sources[0], on_error, as_clips)
            except SourceError as error:
                on_error(error)
                continue
        annotation = {"true_label": row.label or None, "subject": row.subject or None}
        for source in sources:
            if study.annotations.setdefault(source, annotation) != annotation:
                raise UsageError(f"{source} is listed twice, and differently")
        yield from sources


def _in_folder(name: str, on_error: Callable[[EdgeferError], None], as_clips: bool) -> list[str]:
    top = local_path(name)
    contents: dict[Path, list[Path]] = {}
    count = 0
    for folder, files in _walk(top, on_error, set(), MAX_DEPTH):
        if files:
            contents[folder] = files
        if (count := count + len(files)) > MAX_STUDY_FILES:
            raise SourceError(
                f"{name} is too large: the limit is {MAX_STUDY_FILES:,} photos and videos",
                hint="name its subfolders in separate runs",
            )
    if not contents:
        raise SourceError(f"{name} holds no photos or videos")
    if as_clips and list(contents) == [top] and all(map(is_photo, contents[top])):
        return [name]
    sources: list[Path] = []
    for folder, files in contents.items():
        sources += [folder] if as_clips and _are_frames(folder, files) else files
    return list(map(str, sources))


def _walk(
    folder: Path, on_error: Callable[[EdgeferError], None], visited: set[object], depth_left: int
) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its videos and photos. A folder is visited once, whatever links to it."""
    if depth_left < 0:
        raise SourceError(f"{folder} lies too deep: the limit is {MAX_DEPTH} folders")
    visited.add(file_identity(folder))
    entries = visible_entries(folder)
    yield folder, [p for p in entries if (is_photo(p) or is_video(p)) and not p.is_dir()]
    for inner in inner_folders(folder):
        if file_identity(inner) not in visited:
            try:
                yield from _walk(inner, on_error, visited, depth_left - 1)
            except SourceError as error:
                on_error(error)


def _are_frames(folder: Path, files: list[Path]) -> bool:
    """Whether these are photos with one name and a number that counts up in equal steps."""
    if len(files) < MIN_CLIP_FRAMES or canonical_label(folder.name) in EXPRESSIONS:
        return False
    matches = [re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem) for path in files]
    numbered = [match for match in matches if match]
    if len(numbered) < len(files) or files != photos_in(folder):
        return False
    steps = {int(after[2]) - int(before[2]) for before, after in itertools.pairwise(numbered)}
    return len(steps) == len({(match[1], match[3]) for match in numbered}) == 1
