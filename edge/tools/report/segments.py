"""Finding the segments of a run file, and putting them in order."""

import glob
import logging
import re
from collections.abc import Sequence
from pathlib import Path

log = logging.getLogger(__name__)

_SEGMENT = re.compile(r"(?P<name>.+)\.(?P<age>[1-9][0-9]{0,5})", re.DOTALL)


def with_segments(paths: Sequence[Path]) -> list[Path]:
    """The files to read, each run file's segments oldest first, so that `run.jsonl*` works.

    A file that is named without any of its segments brings all of them along.
    """
    named: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(paths):
        named.setdefault(split_segment(path)[0], []).append(path)
    for newest, group in named.items():
        if group == [newest]:
            beside = newest.parent.glob(f"{glob.escape(newest.name)}.*")
            if older := [path for path in beside if split_segment(path)[0] == newest]:
                log.info("reading %d older segment(s) of %s too", len(older), newest)
                group += older
        group.sort(key=lambda path: -split_segment(path)[1])
    return [path for group in named.values() for path in group]


def split_segment(path: Path) -> tuple[Path, int]:
    """The run file that a segment was rotated from, and how many rotations ago."""
    match = _SEGMENT.fullmatch(path.name)
    return (path.parent / match["name"], int(match["age"])) if match else (path, 0)
