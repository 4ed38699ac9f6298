"""What the report says. test_report_browser.py has what it draws."""

import base64
import json
import os
import re
import signal
import time

import pytest
from made_runs import busy_hour, face, lines, page_of, text_of
from support import DEMO_CLIP, assert_one_line, cli, running_cli, wait_until

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.labels import SIGNALS
from edgefer.edge.outputs.colours import label_colours
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.storage import Retention
from edgefer.edge.tools.report import page as page_module
from edgefer.edge.tools.report import samples
from edgefer.edge.tools.report.history import read_run
from edgefer.edge.tools.report.page import render
from edgefer.edge.tools.report.segments import with_segments
from edgefer.edge.tools.report.selection import Limits
from edgefer.edge.tools.report.tracks import ABSENT, Track, fair_limit


def timelines_of(page):
    return [json.loads(data) for data in re.findall(r"application/json>(.*?)</script>", page)]


def test_shares_changes_and_totals(tmp_path):
    covered = face(None, reason="the mouth is covered")
    frames = [{1: "neutral"}] * 30 + [{1: "happiness", 2: covered}] * 10 + [{}]
    text = text_of(page_of(tmp_path, lines(frames)))
    assert "4.1 s: 41 frames, 2 faces." in text
    assert "neutral 60.0% 3.0 s 1 happiness 20.0% 1.0 s 1 no label 20.0% 1.0 s 1" in text
    assert "No label because the mouth is covered (1.0 s)" in text
    assert "neutral 75.0% 3.0 s happiness 25.0% 1.0 s" in text
    assert text.endswith(
        "0:00.0 Face 1 came: neutral 0:03.0 Face 1: neutral to happiness "
        "0:03.0 Face 2 came: no label 0:04.0 Face 1 left 0:04.0 Face 2 left"
    )


@pytest.mark.parametrize("id_after", [1, 2])
def test_an_outage_during_a_smile_is_a_gap(tmp_path, id_after):
    before = [{1: "neutral"}] * 10 + [{1: "happiness"}] * 7
    after = [{id_after: "happiness"}] * 7 + [{id_after: "neutral"}] * 10
    times_s = [number / 10 + 30 * (number >= 17) for number in range(34)]
    text = text_of(page_of(tmp_path, lines(before + after, times_s=times_s)))
    assert "happiness 41.2% 1.4 s 2" in text
    assert "0:01.7 Face 1 was lost in a gap 0:01.7 Gap: no frames for 30.0 s" in text


@pytest.mark.parametrize(
    ("intervals_s", "gaps"),
    [
        ([5] * 20, 0),
        ([0.1] * 10 + [3] * 10 + [0.1] * 10, 0),
        ([0.1] * 10 + [1.2] + [0.1] * 10, 0),
        ([5] * 10 + [60] + [5] * 10, 1),
        ([30] + [0.1] * 10 + [30], 2),
        ([0.1] * 10 + [30, 30] + [0.1] * 10, 2),
    ],
)
def test_slow_frames_are_no_gap(tmp_path, intervals_s, gaps):
    times_s = [sum(intervals_s[:number]) for number in range(len(intervals_s) + 1)]
    page = page_of(tmp_path, lines([{1: "anger"}] * len(times_s), times_s=times_s))
    assert page.count("Gap: no frames") == gaps


def test_shares_are_of_time_when_the_frame_rate_drops(tmp_path):
    times_s = [n / 30 for n in range(147)] + [4.9 + n / 10 for n in range(51)]
    frames = [{1: "neutral"}] * 147 + [{1: "happiness"}] * 51
    text = text_of(page_of(tmp_path, lines(frames, times_s=times_s)))
    assert "happiness 51.0% 5.1 s" in text
    assert "Face 1 10.0 s in view" in text


def test_each_face_has_its_place_its_arrival_and_its_departure(tmp_path):
    left, middle, right = (face("neutral", box=[x, 80, 40, 40]) for x in (0, 200, 400))
    frames = [{1: right}] * 10 + [{1: right, 2: left, 3: middle}] * 20 + [{1: right}] * 10
    text = text_of(page_of(tmp_path, lines(frames)))
    assert "Came at 0:00.0 and stayed to the end. Rightmost of 3, at x 420, y 100." in text
    assert "Came at 0:01.0 and left at 0:03.0. Leftmost of 3, at x 20, y 100." in text
    assert "Number 2 of 3 from the left, at x 220" in text


def test_a_trigger_holds_on_while_its_face_is_briefly_lost(tmp_path):
    grin = {1: face("happiness", triggers=["grin"])}
    frames = [grin] * 5 + [{}] * 5 + [grin] * 5 + [{1: "neutral"}] * 5 + [grin] * 5
    text = text_of(page_of(tmp_path, lines(frames)))
    assert "grin 2.0 s 2" in text
    assert re.findall(r"(\S+) Face 1: grin (\w+)", text) == [
        ("0:00.0", "began"),
        ("0:01.5", "ended"),
        ("0:02.0", "began"),
    ]


def test_a_busy_hour_has_every_minute_and_changes_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "Limits", lambda: Limits(changes=500))
    text = text_of(page_of(tmp_path, busy_hour()))
    assert re.findall(r"(\d+):00 3 faces", text) == [str(minute) for minute in range(60)]
    assert re.search(r"Changes (49\d|500) of 5,", text)
    assert re.search(r"59:5\d.0 Face 1: ", text)


def test_minutes_tell_absence_from_a_gap(tmp_path):
    frames = [{}] * 120 + [{1: "anger"}] * 120
    times_s = [*range(210), *range(300, 330)]
    assert (
        "0:00 nobody in view from here 2:00 1 face anger 100.0% "
        "3:00 1 face, no frames for 30.0 s anger 100.0% 4:00 no frames for 60.0 s 5:00 1 face"
    ) in text_of(page_of(tmp_path, lines(frames, times_s=times_s)))


def test_each_run_and_each_folder_has_its_own_totals(tmp_path):
    def photos(folder, *labels):
        for number, label in enumerate(labels):
            yield from lines([{1: label}], f"{folder}/{number}.jpg")

    page = page_of(
        tmp_path,
        lines([{1: "anger"}] * 30, "v/a.mp4"),
        lines([{1: "fear"}] * 10, "v/b.mp4"),
        lines([{1: "sadness"}] * 10, "v/a.mp4"),
        photos("p", "anger", "fear"),
        photos("q", "fear"),
        photos("p", "sadness"),
    )
    assert (
        "Totals for each 2 videos in v/ 4.0 s, 2 faces anger 75.0% fear 25.0% "
        "v/a.mp4 3.0 s, 1 face anger 100.0% v/b.mp4 1.0 s, 1 face fear 100.0% "
        "v/a.mp4 1.0 s, 1 face sadness 100.0% "
        "p/ 2 photos, 2 faces anger 50.0% fear 50.0% q/ 1 photo, 1 face fear 100.0% "
        "p/ 1 photo, 1 face sadness 100.0%"
    ) in text_of(page)


def test_a_run_over_several_folders_also_has_totals_of_its_own(tmp_path):
    videos = (lines([{1: label}] * 10, f"{label}/1.mp4") for label in ("anger", "fear"))
    photos = (lines([{1: label}], f"{label}/1.jpg") for label in ("anger", "sadness"))
    text = text_of(page_of(tmp_path, *videos, *photos))
    assert "run.jsonl 2.0 s, 2 faces anger 50.0% fear 50.0% All photos of" in text
    assert "run.jsonl 2 photos, 2 faces anger 50.0% sadness 50.0%" in text


def test_each_appended_run_names_what_made_it(tmp_path):
    page = page_of(
        tmp_path,
        lines([{1: "anger"}] * 2, "a.mp4", model="default"),
        lines([{1: "anger"}], "a.jpg"),
        lines([{1: "wink"}], "b.jpg", model="me.efm"),
    )
    made_by = re.findall(
        r"Made by edgefer 1.0 with the model (\S+), on onnx in int8", text_of(page)
    )
    assert made_by == ["default", "default", "me.efm"]
    assert "2 photos" not in page


def test_photos_of_two_run_files_are_not_pooled(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("".join(lines([{1: "fear", 2: "fear"}], f"{name}.jpg")))
    text = text_of(render(read_run([tmp_path / "a", tmp_path / "b"]), "run"))
    assert text.count("1 photo, 2 faces fear 100.0%") == 2
    assert "b.jpg fear (2)" in text


def test_labels_have_the_colours_of_the_preview(tmp_path):
    model = ["wink", "neutral", "yawn"]
    frames = [{1: face(label, scores=dict.fromkeys(model, 0))} for label in model[::-1]]
    colours = re.findall(r"\.l\d+{--colour:(#\w+)}", page_of(tmp_path, lines(frames)))
    assert colours == list(label_colours(model).values())[::-1]


def test_signals_are_sampled_less_often_in_a_long_run(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 30)
    frames = [{1: face("anger", signals={"yaw": n - 50, "facing": 0.5})} for n in range(100)]
    page = page_of(tmp_path, lines(frames, times_s=[n / 10 + 0.01 for n in range(100)]))
    [drawn] = timelines_of(page)[0]["faces"]
    values = base64.b64decode(drawn["signals"])
    assert drawn["times"] == [1] + [40] * 24
    assert [byte - samples.ZERO for byte in values[:: len(SIGNALS)]] == list(range(-50, 50, 4))
    assert values[SIGNALS.index("facing")] == samples.ZERO + 50
    assert values[SIGNALS.index("speaking")] == samples.MISSING
    assert "sampled every 0.4 s" in page


def test_a_restless_track_is_simplified_and_a_calm_one_is_not():
    assert fair_limit([10, 1000, 5000], 210) == 100
    assert fair_limit([10, 20], 210) == 20
    track = Track()
    for second in [*range(10), *range(20, 30)]:
        track.add(second, second + 0.3, 0)
        track.add(second + 0.3, second + 1, 1 + second // 20)
    assert track.simplified(100) is track
    assert list(track.simplified(3).states) == [1, ABSENT, 2]


def test_what_is_past_the_limits_is_counted(tmp_path, monkeypatch):
    limits = Limits(sections=1, summary_rows=1, drawn_faces=2, listed_faces=1, spans=10, photos=1)
    monkeypatch.setattr(page_module, "Limits", lambda: limits)
    page = page_of(
        tmp_path,
        lines({1: f"l{n}", 2: "fear", 3: "fear"} for n in range(15)),
        lines([{1: "anger"}] * 5, "b.mp4"),
        lines([{n: f"l{n}" for n in range(9)}], "a.jpg"),
        lines([{}], "b.jpg"),
    )
    for words in (
        "1 of the recordings and folders have no section",
        "1 more recording 0.5 s, 1 face anger 100.0%",
        "leaves out the 1 face",
        "more than 9 changes is cut",
        "fear 66.7% 3.0 s 2",
        "the 1 that stayed longest",
        "and 3 rarer labels Changes",
        "Photos the first 1",
        "and 1 rarer label",
    ):
        assert words in text_of(page)


def test_a_restless_crowd_with_long_labels_still_gives_a_small_page(tmp_path):
    frames = ({f + n // 100 * 100: '"<'[n % 2] * 200 for f in range(100)} for n in range(300))
    assert len(page_of(tmp_path, lines(frames)).encode()) < 5e6


@pytest.fixture(scope="module")
def real_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    outputs = [word for kind in ("jsonl", "csv", "events") for word in (f"--{kind}", folder / kind)]
    assert cli("run", DEMO_CLIP, "--frames", 50, *outputs).returncode == 0
    return folder


@pytest.mark.parametrize("ending", [b"", b"\0" * 500, b"\xe2\x82"])
def test_a_real_run_with_a_cut_last_line_gives_its_report(real_run, tmp_path, ending):
    (run := tmp_path / "run.jsonl").write_bytes((real_run / "jsonl").read_bytes()[:-40] + ending)
    page = render(read_run([run]), "run")
    assert "1 cut or damaged line" in page
    assert "49 frames, 1 face" in page
    assert re.search(r"Made by edgefer \S+ with the model default \(\w+\), on ", text_of(page))
    assert timelines_of(page)[0]["faces"][0]["signals"]


def test_a_run_file_without_signals_opens_whole(tmp_path):
    released = face("anger", box=[1, 2, 30, 40], confidence=1.0, scores={"anger": 1.0})
    page = page_of(tmp_path, lines([{1: released}] * 5))
    assert "5 frames, 1 face" in page
    assert "damaged" not in page


@pytest.mark.parametrize(("name", "kind"), [("csv", "a CSV file"), ("events", "an events file")])
def test_other_outputs_are_named_as_the_wrong_kind(real_run, tmp_path, name, kind):
    (first_line := tmp_path / name).write_text((real_run / name).read_text().splitlines()[0])
    for path in (real_run / name, first_line):
        with pytest.raises(SourceError, match=f"{name} is {kind}, the wrong kind"):
            read_run([real_run / "jsonl", path])


def test_an_empty_file_is_passed_over_unless_it_is_alone(real_run, tmp_path):
    (empty := tmp_path / "empty.jsonl").touch()
    page = tmp_path / "run.html"
    assert_one_line(
        cli("report", empty, real_run / "jsonl", "-o", page), 0, "empty.jsonl", "passed"
    )
    assert "Passed over 1 empty file: empty.jsonl" in text_of(page.read_text())
    with pytest.raises(SourceError, match="holds no frames"):
        read_run([empty])


def test_segments_are_read_as_one_recording_however_they_are_named(tmp_path):
    file = LineFile(str(run := tmp_path / "run[1].jsonl"), Retention(max_bytes=300))
    for line in lines([{1: "anger"}] * 50):
        file.write(line)
    file.close()
    as_the_shell_sorts = sorted(tmp_path.iterdir())
    assert len(as_the_shell_sorts) > 11
    for named in ([run], as_the_shell_sorts, [run, *as_the_shell_sorts]):
        [recording] = read_run(with_segments(named)).recordings
        assert (recording.frames, len(recording.faces)) == (50, 1)
    newest_two = [tmp_path / "run[1].jsonl.1", run]
    assert with_segments(newest_two) == newest_two


def test_other_files_are_refused_and_none_is_overwritten(tmp_path):
    assert_one_line(cli("report", DEMO_CLIP, "-o", tmp_path / "r.html"), 1, "holds no frames")
    (run := tmp_path / "run.html").write_text("".join(lines([{}])))
    assert_one_line(cli("report", run, "-o", run), 2, "would overwrite")


def test_a_camera_that_is_unplugged_and_returns_leaves_a_gap(standin, tmp_path):
    calls = standin("rpicam-vid", "demo")
    program = tmp_path / "bin/rpicam-vid"
    plugged_in = program.read_text()
    run = tmp_path / "run.jsonl"
    outage_s = 3

    def has_seen(face_id):
        return run.exists() and run.read_text().count(f'"id": {face_id},') >= 8

    with running_cli("run", "--camera", 0, "--fps", 10, "--jsonl", run) as child:
        wait_until(lambda: has_seen(1), 120)
        program.write_text("#!/bin/sh\necho 'ERROR: *** no cameras available ***' >&2\nexit 255\n")
        os.kill(int(calls.read_text().splitlines()[-1].split()[0]), signal.SIGKILL)
        time.sleep(outage_s)
        program.write_text(plugged_in)
        wait_until(lambda: has_seen(2), 120)
        child.terminate()
        assert "is back" in child.communicate(timeout=60)[1]

    assert cli("report", run, "-o", tmp_path / "run.html").returncode == 0
    text = text_of((tmp_path / "run.html").read_text())
    assert "Face 1 was lost in a gap" in text
    assert " UTC: " in text
    [recording] = read_run([run]).recordings
    gaps_s = recording.gaps.seconds()[0]
    in_view_s = sum(sum(own.labels.seconds().values()) for own in recording.faces.values())
    assert gaps_s > outage_s - 1
    assert in_view_s + gaps_s <= recording.end_s - recording.start_s + 1e-6
