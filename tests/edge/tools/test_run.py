"""`edgefer.run`."""

import shutil
import subprocess
import sys

import pytest
from support import DEMO_CLIP, cli, records

import edgefer


def test_it_yields_what_it_writes_and_agrees_with_the_command(tmp_path, recognizer, capfd):
    results = list(edgefer.run(DEMO_CLIP, model=recognizer, jsonl=(path := tmp_path / "a.jsonl")))
    written = records(path.read_text())
    assert written[0].pop("made_by") == recognizer.made_by
    assert [result.to_dict() for result in results] == written
    assert capfd.readouterr() == ("", "")
    printed = records(cli("run", DEMO_CLIP, "--jsonl", "-").stdout)
    assert printed[0].pop("made_by") == recognizer.made_by
    for line in written + printed:
        del line["latency_ms"]
    assert written == printed


def test_leaving_the_loop_closes_the_outputs(tmp_path, recognizer, demo):
    events, video = tmp_path / "events.jsonl", tmp_path / "a.mp4"
    for result in edgefer.run(demo, fps=10, model=recognizer, events=events, save=video):
        if result.moment.frame == 4:
            break
    happened = [(line["event"], line["time_s"]) for line in records(events.read_text())]
    assert happened == [("arrived", 0), ("left", 0.4)]
    assert [frame.time_s for frame in edgefer.frames(video)] == pytest.approx(
        [0, 0.1, 0.2, 0.3, 0.4]
    )


def test_an_iterator_may_be_a_camera_so_its_results_are_kept(tmp_path, recognizer, demo):
    path = tmp_path / "a.jsonl"
    for _ in range(2):
        list(edgefer.run(iter(demo[:3]), model=recognizer, jsonl=path))
    assert [line["frame"] for line in records(path.read_text()) if line["timestamp"]] == [
        0,
        1,
        2,
    ] * 2
    with edgefer.frames(DEMO_CLIP) as frames:
        list(edgefer.run((next(frames) for _ in range(2)), model=recognizer, jsonl=path))
    assert [line["source"] for line in records(path.read_text())] == [str(DEMO_CLIP)] * 2


def test_mistakes_are_refused(tmp_path, recognizer, demo):
    clip = shutil.copy(DEMO_CLIP, tmp_path / "clip.mp4")
    with edgefer.frames(clip) as frames, pytest.raises(edgefer.UsageError, match="overwrite"):
        next(edgefer.run(frames, model=recognizer, save=clip))
    with pytest.raises(edgefer.UsageError, match="one picture"):
        edgefer.run(demo[0], model=recognizer)
    with pytest.raises(edgefer.UsageError, match="keep"):
        edgefer.run(demo, model=recognizer, keep=0)


def test_the_tools_need_no_command_line():
    tools = "edgefer.edge.tools"
    script = f"import sys, edgefer, {tools}.run.command, {tools}.record, {tools}.report.page;"
    script += "edgefer.run; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert f"{tools}.run.loop" in loaded
    assert not {"click", "edgefer.edge.cli"} & loaded


def test_dir_shows_the_public_names():
    assert [name for name in dir(edgefer) if name[0] != "_"] == sorted(edgefer.__all__)
