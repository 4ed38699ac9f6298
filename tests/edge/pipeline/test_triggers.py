import csv
import random

import pytest
from previews import made_face, made_result
from support import assert_one_line, cli, records, write_video

import edgefer
from edgefer.edge.pipeline.events import EventTracker
from edgefer.edge.pipeline.rules import parse_rules
from edgefer.edge.pipeline.triggers import Triggers

COVERED = made_face(label=None, scores={"happiness": 0.5, "neutral": 0.5})


def smiling(score, face_id=1, **signals):
    return made_face(face_id, scores={"happiness": score, "neutral": 1 - score}, **signals)


def switches(frames, rule="happiness>0.6 for 0.3s", is_photo=False):
    """The kind, face and frame of each trigger event, at 10 frames a second."""
    triggers = Triggers(parse_rules({"grin": rule}, ["happiness", "neutral"]))
    tracker = EventTracker()
    events = []
    for number, faces in enumerate(frames):
        result = triggers.mark(made_result(faces, number / 10), is_photo=is_photo)
        events += tracker.update(result, is_photo=is_photo)
    events += tracker.finish()
    return [(e.kind, e.face.id, round(10 * e.time_s)) for e in events if e.trigger == "grin"]


def test_a_smile_that_wavers_about_the_threshold_begins_and_ends_once():
    rng = random.Random(0)
    scores = [0.1] * 5 + [0.9] * 5 + [rng.uniform(0.48, 0.72) for _ in range(30)]
    scores += [0.1, 0.1, 0.9] + [0.1] * 10
    assert switches([smiling(score)] for score in scores) == [("began", 1, 8), ("ended", 1, 46)]


def test_nothing_shorter_than_the_hold_time_begins_it():
    assert switches([smiling(score)] for score in [0.9, 0.9, 0.9, 0.5] * 5) == []
    # Time out of sight is not time held.
    assert switches([[smiling(0.9)], *[[]] * 10, [smiling(0.9)], [smiling(0.1)]]) == []


def test_a_low_threshold_can_still_end():
    frames = [[smiling(score)] for score in [0.2] + [0.01] * 9]
    assert switches(frames, "happiness>0.1") == [("began", 1, 0), ("ended", 1, 4)]


@pytest.mark.parametrize("hidden", [[], [COVERED]])
def test_it_outlasts_a_passing_hand_but_ends_with_its_face(hidden):
    smile = [[smiling(0.9)]] * 5
    began, ended = switches(smile + [hidden] * 8 + smile + [hidden] * 30)
    assert began == ("began", 1, 3)
    assert ended in [("ended", 1, 32), ("ended", 1, 33)]  # 1.5 s after the last smile


def test_a_covered_face_meets_no_rule_on_scores():
    assert switches([[COVERED]] * 30, "happiness<0.9") == []


def test_each_face_has_its_own_and_all_end_with_the_source():
    frames = [[smiling(0.9, 1, yaw=30.0), smiling(0.9, 2, yaw=40.0 * (n < 5))] for n in range(9)]
    assert switches(frames, "happiness>0.6 and yaw<20") == [("began", 2, 5), ("ended", 2, 8)]


def test_a_photo_has_no_hold_time_and_no_speech():
    photos = [[smiling(0.9, speaking=None)], [smiling(0.55, speaking=None)]]
    assert switches(photos, is_photo=True) == [("began", 1, 0), ("ended", 1, 0)]
    assert switches(photos, "speaking<0.5", is_photo=True) == []


def test_the_command_and_the_library_agree(tmp_path, faces, recognizer):
    video = write_video(tmp_path / "v.mp4", [faces["neutral"]] * 5 + [faces["happiness"]] * 30)
    when = {"grin": "happiness>0.5 for 0.2s", "present": "quality>=0"}
    files = ("--jsonl", tmp_path / "r.jsonl", "--csv", tmp_path / "r.csv", "--events", "-")
    events = records(
        cli("run", video, "--when", f"grin={when['grin']}", "--when", "present", *files).stdout
    )
    expected = [
        ("arrived", None),
        ("began", "present"),
        ("changed", None),
        ("began", "grin"),
        ("ended", "grin"),
        ("ended", "present"),
        ("left", None),
    ]
    assert [(event["event"], event.get("trigger")) for event in events] == expected
    found = edgefer.events(edgefer.frames(video), recognizer, when=when)
    assert [(event.kind, event.trigger) for event in found] == expected
    marked = [
        result.faces[0].triggers for result in edgefer.run(video, model=recognizer, when=when)
    ]
    assert (marked[0], marked[-1]) == (["present"], ["grin", "present"])
    lines = records((tmp_path / "r.jsonl").read_text())
    assert [line["faces"][0]["triggers"] for line in lines] == marked
    rows = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert [row["triggers"].split() for row in rows] == marked


def test_without_rules_no_output_mentions_triggers(tmp_path, faces, recognizer):
    files = {name: tmp_path / name for name in ("jsonl", "csv", "events")}
    (result,) = edgefer.run([faces["happiness"]], model=recognizer, **files)
    assert result.faces[0].triggers is None
    assert not any("trigger" in path.read_text() for path in files.values())


def test_a_rule_on_an_action_turns_actions_on(faces):
    (result,) = edgefer.run([faces["surprise"]], when={"jaw": "jawOpen>=0"})
    assert result.faces[0].triggers == ["jaw"]


def test_a_wrong_rule_is_refused_before_anything_is_written(tmp_path, recognizer):
    finished = cli("run", "--demo", "--when", "a=wink>0.5", "--jsonl", tmp_path / "r.jsonl")
    assert_one_line(finished, 2, "the trigger a", "wink")
    assert not (tmp_path / "r.jsonl").exists()
    for when in ({"a": "wink>0.5"}, {"a": 1}, ["a=fear>0.5"]):
        with pytest.raises(edgefer.UsageError):
            edgefer.run([], model=recognizer, when=when)


@pytest.mark.parametrize(
    "text",
    ['when = ["here=quality>=0"]', 'when = "here=quality>=0"', '[when]\nhere = "quality>=0"'],
)
def test_rules_in_the_settings_file(tmp_path, text):
    (tmp_path / "s.toml").write_text(f"demo = true\nframes = 1\n{text}\n")
    assert "face 1 here began" in cli("run", "--config", tmp_path / "s.toml").stdout


@pytest.mark.parametrize(
    ("text", "cause"), [('when = ["a=fear>6"]', "from 0 to 1"), ("[when]\ncamera = 0", "above")]
)
def test_a_wrong_rule_in_the_settings_is_found_before_the_service_is_installed(
    tmp_path, text, cause
):
    (tmp_path / "s.toml").write_text(text)
    assert_one_line(cli("service", "print", "--config", tmp_path / "s.toml"), 2, "s.toml", cause)
