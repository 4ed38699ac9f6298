"""Events: a face arrives, changes its label, or leaves."""

import itertools
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from servers import stream_server
from support import DEMO_CLIP, cli, empty, records

import edgefer
from edgefer.edge.sources import live


def test_a_face_arrives_changes_and_leaves_but_a_brief_cover_is_no_event(recognizer, faces):
    images = [faces["neutral"]] * 10 + [empty()] * 10 + [faces["neutral"]] * 10
    images += [faces["happiness"]] * 20 + [empty()] * 60 + [faces["surprise"]] * 10
    frames = (edgefer.Frame(image, "test", n, n / 30) for n, image in enumerate(images))
    assert [
        (e.kind, e.face.id, e.face.label, e.previous) for e in edgefer.events(frames, recognizer)
    ] == [
        ("arrived", 1, "neutral", None),
        ("changed", 1, "happiness", "neutral"),
        ("left", 1, "happiness", None),
        ("arrived", 2, "surprise", None),
        ("left", 2, "surprise", None),
    ]


def test_the_command_line_reports_each_source_whole():
    lines = records(cli("run", DEMO_CLIP, DEMO_CLIP, "--events", "-").stdout)
    assert [line["event"] for line in lines] == ["arrived", *["changed"] * 7, "left"] * 2
    assert (lines[1]["previous"], lines[1]["label"]) == ("neutral", "happiness")


@pytest.mark.parametrize("days", [400, -400])
def test_a_stepped_clock_moves_only_the_timestamps(standin, recognizer, monkeypatch, days):
    standin("rpicam-vid", "demo")
    step, now = timedelta(days), time.time
    with edgefer.frames(camera=0) as camera:
        first = next(camera)
        recognizer.process(first)
        monkeypatch.setattr(time, "time", lambda: now() + step.total_seconds())
        monkeypatch.setattr(
            live, "datetime", SimpleNamespace(now=lambda zone: datetime.now(zone) + step)
        )
        for last in itertools.islice(camera, 10):
            assert [face.id for face in recognizer.process(last).faces] == [1]
    assert abs(last.timestamp - first.timestamp - step).total_seconds() < 60
    assert 0 < last.time_s < 60
    assert not camera.reconnects


def test_faces_leave_when_the_camera_stalls(faces, recognizer):
    with (
        stream_server(faces["neutral"], stall_after=40) as address,
        edgefer.frames(f"http://{address}/live") as stream,
    ):
        happenings = edgefer.events(stream, recognizer)
        assert [next(happenings).kind for _ in range(2)] == ["arrived", "left"]
        assert not stream.reconnects
