"""Enrolling an expression from the live picture, with a countdown.

No picture is kept. Each face is reduced at once to the network's outputs, and these are
stored in the enrolled artifact, so that another expression can be added after a restart.
"""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import DatasetError, EdgeferError, UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.labels import NEUTRAL, canonical_label
from edgefer.edge.core.results import Result
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.photo.network import NetworkModel
from edgefer.edge.outputs.output import Output

COUNTDOWN_S = 3.0
RECORDING_S = 2.0
MAX_RECORDING_S = 8.0
SAMPLES = 12
MIN_SAMPLES = 3
MAX_LABELS = 24
MAX_LABEL_LENGTH = 60
_CARD_KEY = "enrolled_on_page"


def enrolled_labels(artifact: Artifact) -> list[str]:
    """The labels that were enrolled on the page; none for any other artifact."""
    return list(artifact.card.get(_CARD_KEY, {}).get("labels", ()))


class _CancelledError(Exception):
    pass


class _SampleModel(NetworkModel):
    """Lets `enrol` work from samples in place of pictures: the network's logits and features."""

    def sample(self, face: SeenFace) -> Array:
        return np.concatenate(super().read(self.encode(face)))

    def read(self, pixels: Array) -> tuple[Array, Array]:
        return pixels[: len(self.labels)], pixels[len(self.labels) :]


class Enrolment(Output):
    """The frame loop only leaves its latest result here. All work is done in another thread."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._starting = threading.Lock()
        self._session: _Session | None = None

    def write(self, frame: Frame, result: Result) -> None:
        if session := self._session:
            session.latest = frame, result

    def close(self) -> None:
        self.cancel()

    def start(self, label: str, earlier: Artifact) -> None:
        """Add `label` to `earlier` if that was enrolled here or can be, and else to `default`."""
        label = canonical_label(label)
        # `isprintable` would also refuse the joiner inside many an emoji.
        if not 0 < len(label) <= MAX_LABEL_LENGTH or not label.replace("\u200d", "").isprintable():
            raise UsageError(f"name the expression, in up to {MAX_LABEL_LENGTH} characters")
        if len({label, *enrolled_labels(earlier)}) > MAX_LABELS:
            raise UsageError(f"{MAX_LABELS} expressions are enrolled, which is the limit")
        with self._starting:
            if self._session and self._session.is_alive():
                raise UsageError("another expression is being enrolled", hint="wait for it")
            self._session = _Session(label, earlier, self._engine)
            self._session.start()

    def cancel(self) -> None:
        with self._starting:
            if session := self._session:
                session.cancelled.set()
                session.join()
            self._session = None

    def result(self) -> Artifact:
        if not (session := self._session) or not session.artifact:
            raise UsageError("no expression has just been enrolled")
        return session.artifact

    def describe(self) -> dict[str, Any] | None:
        """Its `step` is `countdown`, `recording`, `working`, `done` or `failed`."""
        if not (session := self._session):
            return None
        seconds_left = max(math.ceil(session.step_end_s - time.monotonic()), 1)
        return session.progress | {"seconds_left": seconds_left}


class _Session(threading.Thread):
    """The enrolment of one label."""

    def __init__(self, label: str, earlier: Artifact, engine: Engine) -> None:
        super().__init__(name="enrolment", daemon=True)
        self._label = label
        self._earlier = earlier
        self._engine = engine
        self.cancelled = threading.Event()
        self.latest: tuple[Frame, Result] | None = None
        self.artifact: Artifact | None = None
        self.progress: dict[str, Any] = {"step": "working", "label": label}
        self.step_end_s = 0.0

    def run(self) -> None:
        try:
            self.artifact = self._enrol()
            outcome = {"step": "done", "doubts": self.artifact.card["doubts"]}
        except EdgeferError as error:
            outcome = {"step": "failed", "problem": str(error)}
        except _CancelledError:
            return
        self.progress = {"label": self._label, **outcome}

    def _enrol(self) -> Artifact:
        from edgefer.edge.tools.enroll.enrolling import can_enrol, enrol

        if enrolled_labels(self._earlier):
            base, samples = _unpacked(self._earlier)
        else:
            base = self._earlier if can_enrol(self._earlier) else load_artifact("default")
            samples = {}
        model = _SampleModel(base, self._engine)
        # An expression can only be told apart from a resting face that is known too.
        if NEUTRAL not in samples and self._label != NEUTRAL:
            samples[NEUTRAL] = self._record(NEUTRAL, model)
        samples[self._label] = self._record(self._label, model)
        self._begin_step("working", self._label, 0)
        return _packed(enrol(model, samples), base, samples)

    def _record(self, label: str, model: _SampleModel) -> Array:
        self._begin_step("countdown", label, COUNTDOWN_S)
        self._wait(COUNTDOWN_S)
        self._begin_step("recording", label, RECORDING_S)
        samples = []
        problem = "too few frames came"
        for frame, result in self._spaced_frames():
            if len(result.faces) != 1:
                problem = f"{len(result.faces)} faces were in view"
            elif (face := result.faces[0]).label is None:
                problem = f"the face could not be read ({face.reason})"
            else:
                image = frame.image if model.reads_colour else frame.grey
                samples.append(
                    model.sample(SeenFace(image, face.landmarks, {}, 0.0, None, face.signals))
                )
        if len(samples) < MIN_SAMPLES:
            raise DatasetError(problem, hint="try again, alone and facing the camera")
        return np.stack(samples)

    def _spaced_frames(self) -> Iterator[tuple[Frame, Result]]:
        """Up to `SAMPLES` frames across the recording. A slow camera gets more time."""
        self.latest = None
        deadline = time.monotonic() + MAX_RECORDING_S
        count = 0
        while time.monotonic() < (self.step_end_s if count >= SAMPLES // 2 else deadline):
            self._wait(RECORDING_S / SAMPLES)
            if latest := self.latest:
                self.latest = None
                count += 1
                yield latest

    def _begin_step(self, step: str, label: str, seconds: float) -> None:
        self.step_end_s = time.monotonic() + seconds
        self.progress = {"step": step, "label": label}

    def _wait(self, seconds: float) -> None:
        if self.cancelled.wait(seconds):
            raise _CancelledError


def _packed(enrolled: Artifact, base: Artifact, samples: dict[str, Array]) -> Artifact:
    """Add to an enrolled artifact all that `_unpacked` needs."""
    record = {"labels": list(samples), "base_labels": base.labels, "base_terms": base.card["terms"]}
    arrays = {f"samples_{place}": rows for place, rows in enumerate(samples.values())}
    return replace(
        enrolled, card=enrolled.card | {_CARD_KEY: record}, arrays=enrolled.arrays | arrays
    )


def _unpacked(enrolled: Artifact) -> tuple[Artifact, dict[str, Array]]:
    """The model that an enrolled artifact was made from, and its samples.

    The samples fit only the network inside the artifact. After an upgrade, `default` may differ.
    """
    record = enrolled.card[_CARD_KEY]
    base = replace(enrolled, labels=record["base_labels"], card={"terms": record["base_terms"]})
    labels = record["labels"]
    return base, {label: enrolled.arrays[f"samples_{place}"] for place, label in enumerate(labels)}
