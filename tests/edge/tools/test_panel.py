"""Changing a run from the page, and what is left of the changes after a restart."""

import json
import logging
import os
import socket
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from previews import Viewer, make_panel
from support import cli, empty, records, running_cli, wait_until

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.tools.panel import benchmark, enrolment
from edgefer.edge.tools.panel.saved import SavedChanges, Setup


def test_a_paused_camera_is_off_and_stays_off_over_a_restart_of_the_service(standin, tmp_path):
    calls = standin("rpicam-vid", "demo")
    settings = tmp_path / "config.toml"
    text = 'camera = 0\nfps = 10\nevents = "e.jsonl"\npreview = true\npreview-address = "0"\n'
    settings.write_text(text)
    service = {"STATE_DIRECTORY": str(tmp_path / "state"), "NOTIFY_SOCKET": f"@{tmp_path}"}

    @contextmanager
    def started():
        with running_cli("run", "--config", settings, env=os.environ | service) as child:
            yield Viewer(child.stderr.readline())
            child.terminate()
            assert child.wait(30) == 0

    def health(viewer):
        status, answer = viewer.ask("/health")
        return status, json.loads(answer)["status"]

    def events():
        return [event["event"] for event in records((tmp_path / "e.jsonl").read_text())]

    with started() as viewer:
        wait_until(lambda: health(viewer) == (200, "ok"))
        viewer.change("trigger", name="here", rule="quality>=0")
        wait_until(lambda: "began" in events())
        viewer.change("pause", paused=True)
        wait_until(lambda: health(viewer) == (503, "paused"))
        assert not Path("/proc", calls.read_text().split()[0]).exists()
        assert events()[-2:] == ["ended", "left"]
        assert "jpeg" not in viewer.state()
        viewer.change("view", rotate=90, flip=False)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(60)
        with started() as viewer:
            assert systemd.recv(100) == b"READY=1\nWATCHDOG=1\nSTATUS=paused"
            assert len(calls.read_text().splitlines()) == 1
            viewer.change("pause", paused=False)
            assert wait_until(lambda: viewer.state().get("size")) == [480, 640]
            assert viewer.state()["controls"]["when"] == [["here", "quality>=0"]]
    assert settings.read_text() == text
    assert [path.name for path in (tmp_path / "state/page").iterdir()] == ["camera-0.json"]
    assert not (tmp_path / ".config").exists()


def test_a_camera_keeps_its_changes_without_the_page_and_other_sources_do_not(standin, recognizer):
    standin("rpicam-vid", "demo")
    panel = make_panel(recognizer)
    panel.set_trigger("here", "quality>=0")
    panel.pause(True)
    assert "here began" in cli("run", "--camera", 0, "--frames", 3).stdout
    assert "here" not in cli("run", "--demo", "--frames", 3).stdout


def test_the_later_edit_wins_setting_by_setting():
    saved = SavedChanges(["camera 0"])
    given = Setup("default", when={"a": "fear>0.1", "b": "fear>0.2"})
    changed = Setup("default", rotate=90, flip=True, when={"b": "fear>0.3", "c": "fear>0.4"})
    saved.save(given, changed)
    assert saved.applied_to(given) == changed
    edited = Setup("default", rotate=180, when={"a": "fear>0.1", "b": "fear>0.9", "d": "fear>0.5"})
    when = {"b": "fear>0.9", "d": "fear>0.5", "c": "fear>0.4"}
    assert saved.applied_to(edited) == Setup("default", rotate=180, flip=True, when=when)


def test_a_stream_keeps_its_changes_when_its_password_changes():
    old, new, other = (
        SavedChanges([f"rtsp://pi:{password}@camera.example/live?channel={channel}"]).path
        for password, channel in (("old", 1), ("new", 1), ("new", 2))
    )
    assert old == new != other


@pytest.mark.parametrize("text", ["", "[]", '{"rotate": 1}', '{"rotate": {"was": 0, "now": 7}}'])
def test_a_damaged_file_is_named(recognizer, text):
    path = SavedChanges(["camera 0"]).path
    path.parent.mkdir(parents=True)
    path.write_text(text)
    with pytest.raises(edgefer.UsageError, match=r"camera-0\.json"):
        make_panel(recognizer)


def test_a_change_that_cannot_be_saved_is_not_made_except_for_a_pause(recognizer, tmp_path):
    panel = make_panel(recognizer)
    (tmp_path / ".config").write_text("a file where the folder should be")
    for change in (lambda: panel.turn(90, False), lambda: panel.pause(True)):
        with pytest.raises(edgefer.OutputError):
            change()
    assert (panel.describe()["rotate"], panel.describe()["paused"]) == (0, True)


class Sitter:
    """Sits before a program's camera, and does what the page asks."""

    def __init__(self, faces, caplog, **options):
        self.rest = faces["neutral"]
        self.picture = self.rest
        caplog.clear()
        frames = iter(lambda: [self.picture], None)
        self.results = edgefer.run(
            (picture for (picture,) in frames), fps=30, preview=True, preview_address="0", **options
        )
        next(self.results)
        self.viewer = Viewer(caplog.messages[0])

    def enrol(self, label, picture):
        self.viewer.change("enrol", label=label)
        while (progress := self.viewer.state()["controls"]["enrolment"])["step"] not in (
            "done",
            "failed",
        ):
            self.picture = picture if progress["label"] == label else self.rest
            next(self.results)
            time.sleep(0.01)
        return progress

    def label_of(self, picture):
        self.picture = picture
        return [next(self.results) for _ in range(20)][-1].faces[0].label

    def close(self):
        self.results.close()


@pytest.fixture
def quickly(monkeypatch, caplog):
    caplog.set_level(logging.WARNING)
    monkeypatch.setattr(enrolment, "COUNTDOWN_S", 0.2)
    monkeypatch.setattr(enrolment, "RECORDING_S", 0.4)


def test_expressions_are_enrolled_one_by_one_across_restarts(faces, caplog, tmp_path, quickly):
    files = {"csv": tmp_path / "r.csv", "jsonl": tmp_path / "r.jsonl"}
    own = edgefer.Recognizer()
    with closing(Sitter(faces, caplog, model=own, **files)) as sitter:
        assert "cannot tell" not in str(sitter.enrol("gasp", faces["surprise"])["doubts"])
        assert sitter.label_of(faces["surprise"]) != "gasp"
        sitter.viewer.change("use-enrolled")
        assert sitter.label_of(faces["surprise"]) == "gasp"
    assert "gasp" not in own.labels
    assert "score_gasp" not in (tmp_path / "r.csv").read_text()
    assert "score_gasp" in (tmp_path / "r-2.csv").read_text()
    lines = records(files["jsonl"].read_text())
    assert len({line["made_by"]["model_digest"] for line in lines if "made_by" in line}) == 2
    with closing(Sitter(faces, caplog)) as sitter:
        assert "cannot tell gasp from yawn" in str(
            sitter.enrol("yawn", faces["surprise"])["doubts"]
        )
        sitter.enrol("笑顔 😀", faces["happiness"])
        sitter.viewer.change("use-enrolled")
        shown = [sitter.label_of(faces[label]) for label in ("happiness", "neutral", "surprise")]
        assert shown == ["笑顔 😀", "neutral", "gasp"]
        (stored,) = (tmp_path / ".config").rglob("*.efm")
        assert stored.stat().st_mode & 0o777 == 0o600
        added = load_artifact(stored).arrays.values()
        assert all(array.ndim <= 2 and array.dtype != "uint8" for array in added)
        sitter.viewer.change("trigger", name="oh", rule="gasp>0.5")
        assert "the trigger oh" in sitter.viewer.ask_with_token("/control/forget-enrolled", "{}")[1]
        sitter.viewer.change("remove-trigger", name="oh")
        sitter.viewer.change("forget-enrolled")
        assert sitter.label_of(faces["happiness"]) == "happiness"
        assert not stored.exists()


def test_an_enrolment_without_a_face_says_so(faces, caplog, quickly):
    with closing(Sitter(faces, caplog)) as sitter:
        assert "0 faces" in sitter.enrol("neutral", empty())["problem"]


def test_the_benchmark_runs_beside_the_run(recognizer, monkeypatch):
    monkeypatch.setattr(benchmark, "SECONDS", 0)
    panel = make_panel(recognizer)
    panel.bench()
    with pytest.raises(edgefer.UsageError, match="already running"):
        panel.bench()
    wait_until(lambda: panel.describe()["bench"]["step"] != "running", 120)
    timing = panel.describe()["bench"]["timing"]
    assert 0 < timing["frame_ms"]["p50"] < timing["total_ms"]["p50"]
