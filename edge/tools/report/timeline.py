"""A recording's timeline: its frame in the page, and the data that timeline.js draws in it."""

import base64
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edgefer.edge.core.labels import ANGLES, SIGNALS
from edgefer.edge.tools.report import samples
from edgefer.edge.tools.report.history import FaceHistory, Recording, Run
from edgefer.edge.tools.report.selection import Selection
from edgefer.edge.tools.report.tracks import Track
from edgefer.edge.tools.report.wording import count, label_names, shortened

TICKS_PER_SECOND = 100
MAX_CLOCK_SETTINGS = 20

_FRAME = """<div class=timeline hidden>
<div class=overview title="Drag to choose a stretch"><div class=plot></div><div class=window></div>
</div><div class=axis></div>
<div class=controls>
<button data-action=zoomIn aria-label="Zoom in" title="Zoom in">+</button>
<button data-action=zoomOut aria-label="Zoom out" title="Zoom out">&minus;</button>
<button data-action=earlier aria-label=Earlier title=Earlier>&larr;</button>
<button data-action=later aria-label=Later title=Later>&rarr;</button>
<button data-action=showAll>All</button>
<input aria-label="Go to a time" placeholder="Go to 1:30" enterkeyhint=go>
<output class=range></output></div>
<div class=axis></div><div class=detail></div><output class=readout></output></div>
<noscript><p class=note>The timeline needs a browser that runs scripts.</p></noscript>"""


def shared_data(run: Run) -> str:
    """What all timelines of the page need."""
    data = {
        "labels": label_names(run.labels),
        "reasons": [shortened(reason) for reason in run.reasons],
        "triggers": [shortened(trigger) for trigger in run.triggers],
        "signals": [{"name": name, "isAngle": name in ANGLES} for name in SIGNALS],
        "zeroByte": samples.ZERO,
        "missingByte": samples.MISSING,
        "ticksPerSecond": TICKS_PER_SECOND,
    }
    return f"<script type=application/json id=shared>{_json(data)}</script>"


def timeline(run: Run, recording: Recording, selection: Selection) -> Iterator[str]:
    faces = selection.drawn_faces(recording)
    max_spans = selection.spans_each
    data = {
        "start": recording.start_s,
        "end": recording.end_s,
        "clock": recording.clock[:MAX_CLOCK_SETTINGS],
        "gaps": _track_data(recording.gaps, max_spans),
        "faces": [_face_data(face, max_spans) for face in faces],
    }
    yield f"<script type=application/json>{_json(data)}</script>{_FRAME}"
    notes = []
    if left_out := len(recording.faces) - len(faces):
        notes.append(f"The timeline leaves out the {count(left_out, 'face')} that stayed least.")
    tracks = [recording.gaps, *(track for face in faces for track in face.tracks())]
    if any(len(track) > max_spans for track in tracks):
        notes.append(
            f"A row with more than {count(max_spans, 'change')} is cut into that many slices, "
            "and each shows what lasted longest in it."
        )
    if run.sampler.step_s > samples.FIRST_STEP_S and any(face.signals.times_s for face in faces):
        notes.append(f"Signals are sampled every {run.sampler.step_s:g} s.")
    if notes:
        yield f"<p class=aside>{' '.join(notes)}</p>"


def _face_data(face: FaceHistory, max_spans: int) -> dict[str, Any]:
    return {
        "id": str(face.id),
        "labels": _track_data(face.labels, max_spans),
        "reasons": _track_data(face.reasons, max_spans),
        "triggers": {name: _track_data(own, max_spans) for name, own in face.triggers.items()},
        "times": _steps(face.signals.times_s),
        "signals": base64.b64encode(face.signals.values).decode(),
    }


def _track_data(track: Track, max_spans: int) -> list[list[int]]:
    track = track.simplified(max_spans)
    return [_steps(track.edges_s), list(track.states)]


def _steps(times_s: Sequence[float]) -> list[int]:
    """Each time as ticks since the one before, which takes few digits."""
    ticks = np.rint(np.multiply(times_s, TICKS_PER_SECOND)).astype(np.int64)
    return [int(step) for step in np.diff(ticks, prepend=0)]


def _json(data: object) -> str:
    # Without a "<", no name can end the script element.
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
