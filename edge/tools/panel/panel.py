"""The settings of a run that can change while it goes on."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.errors import EdgeferError, OutputError, UsageError
from edgefer.edge.core.files import write_atomically
from edgefer.edge.core.labels import ACTIONS, SIGNALS
from edgefer.edge.faces.choices import check_landmarker
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.model import Model
from edgefer.edge.outputs.metrics import Monitor
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.pipeline.rules import Rule, parse_rules, ready_made
from edgefer.edge.pipeline.triggers import Triggers
from edgefer.edge.sources.source import View
from edgefer.edge.tools.panel.benchmark import Benchmark
from edgefer.edge.tools.panel.enrolment import Enrolment, enrolled_labels
from edgefer.edge.tools.panel.saved import SavedChanges, Setup

log = logging.getLogger(__name__)

PAUSE_CHECK_S = 0.1


@dataclass(frozen=True)
class _Prepared:
    """A setup that has been checked, with all that the frame loop needs to apply it."""

    setup: Setup
    view: View
    model: Model
    rules: Mapping[str, Rule]


class Panel:
    """Checks and saves each change in the thread that asks for it. The frame loop then applies it.

    Args:
        given: The setup that the options ask for.
        keeps_pause: A pause that was saved by an earlier run applies to this one.
        on_pause: Called again and again during a pause.
        set_up: As for `run_benchmark`.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        given: Setup,
        saved: SavedChanges,
        *,
        keeps_pause: bool,
        on_pause: Callable[[], None] | None = None,
        set_up: Callable[[], None] | None = None,
    ) -> None:
        self.recognizer = recognizer
        self.triggers = Triggers({})
        self.monitor = Monitor()
        self.enrolment = Enrolment(recognizer.engine)
        self._benchmark = Benchmark(recognizer, set_up)
        self._on_pause = on_pause
        self._given = given
        self._given_model = recognizer.model
        self._saved = saved
        self._changing = threading.RLock()
        setup = saved.applied_to(given)
        setup = replace(setup, paused=setup.paused and keeps_pause)
        try:
            self._wanted = self._prepare(setup, self._load(setup.model))
        except EdgeferError as error:
            if setup == given:
                raise
            hint = f"the changes made on the page are in {saved.path}; delete it to drop them"
            raise UsageError(str(error), hint) from None
        self._apply(self._wanted)

    def log_saved_changes(self) -> None:
        if self._applied.setup != self._given:
            log.warning("using the changes made on the page, from %s", self._saved.path)
        if self.is_paused:
            log.warning("paused; resume on the page or over MQTT")

    @property
    def is_paused(self) -> bool:
        return self._applied.setup.paused

    @property
    def view(self) -> View:
        return self._applied.view

    @property
    def interrupts_faces(self) -> bool:
        """Whether a change is waiting that will end the faces' tracks."""
        return self._would_interrupt(self._wanted)

    def apply_changes(self) -> bool:
        """The frame loop calls this between frames. Returns whether the faces were forgotten."""
        if (wanted := self._wanted) is self._applied:
            return False
        if interrupts := self._would_interrupt(wanted):
            self.recognizer.interrupt()
        self._apply(wanted)
        return interrupts

    def wait_while_paused(self) -> None:
        """Block the frame loop until the pause ends. Other changes are still applied."""
        self.apply_changes()
        if not self.is_paused:
            return
        self.monitor.set_paused(True)
        while self.is_paused:
            if self._on_pause:
                self._on_pause()
            time.sleep(PAUSE_CHECK_S)
            self.apply_changes()
        self.monitor.set_paused(False)

    def restore_model(self) -> None:
        """Give the recognizer its first model back, since a program may go on using it."""
        self.recognizer.use_model(self._given_model)

    @property
    def commands(self) -> Mapping[str, Callable[..., None]]:
        return {
            "view": self.turn,
            "pause": self.pause,
            "trigger": self.set_trigger,
            "remove-trigger": self.remove_trigger,
            "enrol": self.enrol,
            "cancel-enrolment": self.enrolment.cancel,
            "use-enrolled": self.use_enrolled,
            "forget-enrolled": self.forget_enrolled,
            "bench": self.bench,
        }

    def describe(self) -> dict[str, Any]:
        wanted = self._wanted
        setup = wanted.setup
        labels = wanted.model.labels
        return {
            "rotate": setup.rotate,
            "flip": setup.flip,
            "paused": setup.paused,
            "when": list(setup.when.items()),
            "ready_made": list(ready_made(labels).items()),
            "values": {"scores": labels, "signals": SIGNALS, "actions": ACTIONS},
            "enrolled": enrolled_labels(wanted.model.artifact),
            "enrolment": self.enrolment.describe(),
            "bench": self._benchmark.progress,
        }

    def turn(self, rotate: int, flip: bool) -> None:
        self._change(rotate=rotate, flip=flip)

    def pause(self, paused: bool) -> None:
        with self._changing:
            # The camera must stop even if the disk is full, so this is saved last.
            self._wanted = replace(self._wanted, setup=replace(self._wanted.setup, paused=paused))
            self._saved.save(self._given, self._wanted.setup)

    def set_trigger(self, name: str, rule: str) -> None:
        with self._changing:
            self._change(when={**self._wanted.setup.when, name.strip(): rule.strip()})

    def remove_trigger(self, name: str) -> None:
        with self._changing:
            when = self._wanted.setup.when
            self._change(when={other: text for other, text in when.items() if other != name})

    def enrol(self, label: str) -> None:
        if self.monitor.status != "ok":
            raise UsageError("no frames are coming", hint="is the camera paused?")
        # What was enrolled earlier is kept, even if the options have chosen another model since.
        path = self._saved.model_path
        earlier = load_artifact(path) if path.exists() else None
        running = self.recognizer.model.artifact
        self.enrolment.start(label, earlier if earlier and enrolled_labels(earlier) else running)

    def use_enrolled(self) -> None:
        with self._changing:
            artifact = self.enrolment.result()
            path = self._saved.model_path
            setup = replace(self._wanted.setup, model=str(path))
            prepared = self._prepare(setup, self._build(artifact))
            # It holds the features of somebody's face.
            write_atomically(path, artifact.to_bytes(), parents=True, private=True)
            self._commit(prepared)
            self.enrolment.cancel()

    def forget_enrolled(self) -> None:
        with self._changing:
            setup = replace(self._wanted.setup, model=self._given.model)
            try:
                prepared = self._prepare(setup, self._given_model)
            except UsageError as error:
                raise UsageError(error.problem, hint="remove that trigger first") from None
            self._commit(prepared)
            self.enrolment.cancel()
            try:
                self._saved.model_path.unlink(missing_ok=True)
            except OSError as error:
                raise OutputError(f"cannot delete {error.filename}: {error.strerror}") from error

    def bench(self) -> None:
        with self._changing:
            self._benchmark.start(self._wanted.setup.model)

    def _change(self, **changes: Any) -> None:
        with self._changing:
            self._commit(self._prepare(replace(self._wanted.setup, **changes), self._wanted.model))

    def _commit(self, prepared: _Prepared) -> None:
        self._saved.save(self._given, prepared.setup)
        self._wanted = prepared

    def _prepare(self, setup: Setup, model: Model) -> _Prepared:
        view = View(rotate=setup.rotate, flip=setup.flip)
        return _Prepared(setup, view, model, parse_rules(setup.when, model.labels))

    def _load(self, model: str) -> Model:
        if model == self._given.model:
            return self._given_model
        return self._build(load_artifact(self._saved.model_path))

    def _build(self, artifact: Artifact) -> Model:
        artifact = replace(artifact, name=str(self._saved.model_path))
        check_landmarker(artifact, self.recognizer.finder.landmarker.kind)
        return load_model(artifact, self.recognizer.engine)

    def _would_interrupt(self, wanted: _Prepared) -> bool:
        applied = self._applied
        return wanted is not applied and (
            wanted.setup.paused or (wanted.view, wanted.model) != (applied.view, applied.model)
        )

    def _apply(self, prepared: _Prepared) -> None:
        self.recognizer.use_model(prepared.model)
        self.triggers.use(prepared.rules, self.recognizer)
        self._applied = prepared
