"""Events, and result files that last for months."""

import json
import os
from pathlib import Path

import pytest
from servers import stream_server
from support import DEMO_CLIP, assert_one_line, cli, empty, records, running_cli

import edgefer

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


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


@pytest.mark.skipif(not FAKETIME, reason="needs faketime")
@pytest.mark.parametrize("step", ["+400d", "-400d"])
def test_a_stepped_clock_moves_only_the_timestamps(standin, tmp_path, step):
    standin("rpicam-vid", "demo")
    (clock := tmp_path / "clock").write_text("+0")
    faked = {"LD_PRELOAD": FAKETIME, "FAKETIME_TIMESTAMP_FILE": clock, "FAKETIME_NO_CACHE": "1"}
    environment = os.environ | faked | {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    with running_cli(
        "run", "--camera", 0, "--frames", 40, "--jsonl", "-", env=environment
    ) as child:
        first = json.loads(child.stdout.readline())
        (tmp_path / "draft").write_text(step)
        (tmp_path / "draft").replace(clock)
        last = records(child.stdout.read())[-1]
        assert child.wait() == 0
        assert "reconnecting" not in child.stderr.read()
    assert first["timestamp"][:4] != last["timestamp"][:4]
    assert 0 < last["time_s"] < 60
    assert last["faces"][0]["id"] == 1


def test_faces_leave_when_the_camera_stalls(faces, recognizer):
    with (
        stream_server(faces["neutral"], stall_after=40) as address,
        edgefer.frames(f"http://{address}/live") as stream,
    ):
        happenings = edgefer.events(stream, recognizer)
        assert [next(happenings).kind for _ in range(2)] == ["arrived", "left"]
        assert not stream.reconnects
