"""From what a user names to a source of frames."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from edgefer.edge.artifact import EMBEDDED_FOLDER
from edgefer.edge.core.aspect import parse_aspect
from edgefer.edge.core.errors import SourceError, UsageError
from edgefer.edge.core.limits import MAX_CLIP_S
from edgefer.edge.core.text import without_secrets
from edgefer.edge.sources.cameras.discovery import open_camera
from edgefer.edge.sources.folders import inner_folders, visible_entries
from edgefer.edge.sources.label_table import is_table
from edgefer.edge.sources.photo_headers import holds_photo
from edgefer.edge.sources.photos import PhotoSource, is_photo, photos_in
from edgefer.edge.sources.source import Source, View
from edgefer.edge.sources.streams import is_url, open_stream
from edgefer.edge.sources.video import is_video, open_video

log = logging.getLogger(__name__)

DEMO_CLIP = EMBEDDED_FOLDER / "demo.mp4"
_WHOLE_FOLDERS = "`edgefer run` and `edgefer classify` read videos and inner folders too"


def frames(
    source: str | os.PathLike[str] | None = None,
    *,
    camera: int | str | None = None,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    rotate: int = 0,
    flip: bool = False,
    aspect: str | float | None = None,
) -> Source:
    """Iterate over the `Frame`s of a video, photo, folder, stream URL or camera.

    Cameras and streams give their newest frame, count the others in `.dropped`, and reconnect.

    Args:
        camera: Its number (CSI cameras first, then USB) or its device path.
        size: Width and height to ask of a camera; other frames are shrunk to fit.
        fps: The rate to ask of a camera; other sources skip frames to stay under it.
        rotate: Degrees clockwise: 0, 90, 180 or 270.
        flip: Mirror left and right.
        aspect: The true shape of a picture that is stored squeezed, such as "16:9" or 1.78.
    """
    view = View(size, fps, rotate, flip, None if aspect is None else parse_aspect(aspect))
    if source is not None and camera is None:
        return open_source(source, view)
    if camera is not None and source is None:
        return open_camera(camera, view)
    raise UsageError("give either a source or a camera")


def open_source(
    source: str | os.PathLike[str],
    view: View,
    *,
    as_clip: bool = False,
    on_bad_photo: Callable[[SourceError], None] | None = None,
) -> Source:
    if isinstance(source, int):
        raise UsageError(f"{source} is no path or URL", hint=f"for a camera, use camera={source}")
    name = os.fspath(source)
    if is_url(name) and not name.startswith("file://"):
        return open_stream(name, view)
    path = Path(name.removeprefix("file://"))
    try:
        path.stat()
    except OSError as error:
        # The name may be a mistyped URL that holds a password.
        shown = without_secrets(name) if "@" not in name or ":" not in name else "that address"
        hint = f"; for a camera, use --camera {name}" if name.isdecimal() else ""
        raise SourceError(f"cannot read {shown}: {error.strerror}{hint}") from error
    if path.is_char_device():
        return open_camera(str(path), view)
    if is_table(path) and not path.is_dir():
        raise SourceError(
            f"{name} is a table", hint="give it to `edgefer run` or `edgefer classify`"
        )
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise SourceError(f"{name} is a spreadsheet", hint="save it as CSV")
    if not path.is_dir() and not is_photo(path) and not holds_photo(path):
        return open_video(path, name, view)
    paths = photos_in(path) if path.is_dir() else [path]
    if not paths:
        raise SourceError(f"{name} holds no photos", hint=_WHOLE_FOLDERS)
    if path.is_dir() and (inner_folders(path) or any(map(is_video, visible_entries(path)))):
        log.warning("passed over the videos and inner folders of %s; %s", name, _WHOLE_FOLDERS)
    return PhotoSource(name, paths, view, as_clip=as_clip, on_bad_photo=on_bad_photo)


def open_clip(
    clip: str | os.PathLike[str], *, reads_ahead: bool = True, aspect: float | None = None
) -> Source:
    """A video, a photo, or a folder taken as the frames of one clip."""
    source = open_source(clip, View(aspect=aspect, reads_ahead=reads_ahead), as_clip=True)
    if source.is_live:
        source.close()
        raise SourceError(f"{source.name} is live and has no end", hint="use `edgefer run` for it")
    if (source.length or 0) > MAX_CLIP_S * source.fps:
        source.close()
        raise SourceError(
            f"{source.name} is too long: the limit for one clip is {MAX_CLIP_S // 3600} hours",
            hint="cut it, or use `edgefer run`",
        )
    return source


def files_behind(source: str) -> list[Path]:
    """The files that reading `source` would open."""
    path = Path(source.removeprefix("file://"))
    try:
        return photos_in(path) if path.is_dir() else [path]
    except (OSError, SourceError):  # It is reported when the source is opened.
        return []
