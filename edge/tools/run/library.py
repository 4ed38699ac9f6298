"""`edgefer.run`: the outputs of the command, for a Python program."""

import contextlib
import os
import sys
from collections.abc import Generator, Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import EdgeferError, OutputError, UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.opening import files_behind
from edgefer.edge.sources.source import Source, View
from edgefer.edge.sources.streams import is_url
from edgefer.edge.sources.study import Study, gather_study
from edgefer.edge.tools.run.outputs import RunOutputs
from edgefer.edge.tools.run.own_frames import OwnFrames
from edgefer.edge.tools.run.parts import parts_of
from edgefer.edge.tools.run.settings import OutputSettings

if TYPE_CHECKING:
    from edgefer.edge.tools.panel.panel import Panel

_Path: TypeAlias = str | os.PathLike[str]


def run(
    frames: _Path | Iterable[Frame | Image],
    *,
    model: _Path | Recognizer = "default",
    fps: float | None = None,
    when: Mapping[str, str] | None = None,
    jsonl: _Path | None = None,
    csv: _Path | None = None,
    events: _Path | None = None,
    save: _Path | None = None,
    landmarks: bool = False,
    max_mb: float | None = None,
    keep: int | None = None,
    keep_videos: int | None = None,
    preview: bool = False,
    preview_address: str | None = None,
    preview_token: str | None = None,
    mqtt: str | None = None,
    mqtt_ca: _Path | None = None,
    device: str | None = None,
) -> Generator[Result, None, None]:
    """Recognize each frame, send its result to the outputs, and yield it.

    Nothing happens until you iterate. The outputs close when the frames end or the loop is left.
    From `jsonl` on, the arguments are the options of `edgefer run`.

    Args:
        frames: A file, a folder, a label CSV, a URL, what `edgefer.frames` returns, or your own
            arrays or `Frame`s.
        model: As for `Recognizer`. Pass a `Recognizer` to choose its other settings.
        fps: The rate of your own arrays. Without it, a list counts as 30 frames a second, and the
            arrays of an iterator are timed as they arrive, up to that rate.
        when: Rules by name, such as `{"grin": "happiness>0.6 for 0.3s"}`. Each face's `triggers`
            then names those that hold.
    """
    settings = OutputSettings(
        jsonl=_as_text(jsonl),
        csv=_as_text(csv),
        events=_as_text(events),
        save=_as_text(save),
        landmarks=landmarks,
        max_mb=max_mb,
        keep=keep,
        keep_videos=keep_videos,
        preview=preview,
        preview_address=preview_address,
        preview_token=preview_token,
        mqtt=mqtt,
        mqtt_ca=_as_text(mqtt_ca),
        device=device,
        when={} if when is None else when,
    )
    settings.refuse_idle_preview_options(typed=vars(settings))
    source: str | Source
    if isinstance(frames, str | os.PathLike | Source):
        if fps is not None:
            raise UsageError("fps is for your own arrays", hint="give it to edgefer.frames")
        source = frames if isinstance(frames, Source) else os.fspath(frames)
    else:
        source = OwnFrames(frames, fps)
    recognizer = model if isinstance(model, Recognizer) else Recognizer(model)
    if when is not None:
        from edgefer.edge.pipeline.rules import parse_rules

        # A wrong rule is refused here, and not only once the caller iterates.
        parse_rules(when, recognizer.labels)
    return _results(source, recognizer, settings)


def _results(
    source: str | Source, recognizer: Recognizer, settings: OutputSettings
) -> Generator[Result, None, None]:
    errors: list[OutputError] = []
    with contextlib.ExitStack() as stack:
        if isinstance(source, OwnFrames):
            source.wait_for_first()
        name = source if isinstance(source, str) else source.name
        study = gather_study([source], _raise) if isinstance(source, str) else Study()
        settings.check_targets([*study.files, *(files_behind(name) if name else [])])
        is_live = source.is_live if isinstance(source, Source) else is_url(source)
        panel = _panel(recognizer, settings, name, is_live) if settings.take_commands else None
        outputs = RunOutputs(settings, recognizer, errors.append, study.annotations, panel=panel)
        stack.callback(outputs.close)
        outputs.connect(None, [name])
        # A source that the caller opened is the caller's to close.
        if isinstance(source, Source):
            yield from outputs.process(source)
        for part in parts_of(study, View(), cropped=False, landmarks=settings.landmarks):
            with part.open(on_bad_photo=None) as opened:
                yield from outputs.process(opened)
    if errors:
        raise errors[0]


def _panel(recognizer: Recognizer, settings: OutputSettings, name: str, is_live: bool) -> "Panel":
    from edgefer.edge.tools.panel.panel import Panel
    from edgefer.edge.tools.panel.saved import SavedChanges, Setup

    # A program turns its frames in its own way, so it must not share the command's saved changes.
    saved = SavedChanges([*sys.argv[:1], name])
    given = Setup(recognizer.model.artifact.name, when=settings.when)
    return Panel(recognizer, given, saved, keeps_pause=is_live)


def _raise(error: EdgeferError) -> None:
    raise error


def _as_text(path: _Path | None) -> str | None:
    return None if path is None else os.fspath(path)
