"""Events, and result files that last for months."""

import itertools
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from servers import stream_server
from support import DEMO_CLIP, assert_one_line, cli, empty, records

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


def test_files_rotate_with_whole_lines_and_their_header(tmp_path):
    cli(
        "run",
        "--demo",
        "--jsonl",
        "a.jsonl",
        "--csv",
        "a.csv",
        "--max-mb",
        0.005,
        "--keep",
        2,
        cwd=tmp_path,
    )
    files = sorted(tmp_path.glob("a.jsonl*"), reverse=True)
    assert [path.name for path in files] == ["a.jsonl.2", "a.jsonl.1", "a.jsonl"]
    numbers = [line["frame"] for path in files for line in records(path.read_text())]
    assert numbers == list(range(numbers[0], 240))
    assert [path.read_text()[:13] for path in tmp_path.glob("a.csv*")] == ["source,frame,"] * 3
    assert max(path.stat().st_size for path in tmp_path.glob("a.*")) <= 5000


def test_a_restarted_camera_keeps_what_it_recorded(standin, tmp_path):
    standin("rpicam-vid", "demo")
    options = ("run", "--camera", 0, "--frames", 3, "--csv", "a.csv", "--save", "a.mp4")
    cli(*options, cwd=tmp_path)
    with (tmp_path / "a.csv").open("a") as table:
        table.write("cut by a power fail")
    cli(*options, cwd=tmp_path)
    starts = [line[:3] for line in (tmp_path / "a.csv").read_text().splitlines()]
    assert starts == ["sou", *["cam"] * 3, "cut", *["cam"] * 3]
    assert {path.name for path in tmp_path.glob("*.mp4")} == {"a.mp4", "a-2.mp4"}
    assert_one_line(cli(*options, "--landmarks", cwd=tmp_path), 1, "other columns")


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
