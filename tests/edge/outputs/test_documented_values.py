"""Details of results and outputs that the docs promise, checked on made-up faces."""

import csv
import json
from datetime import datetime, timezone

import previews
import pytest
from servers import MOSQUITTO, Mosquitto, listening
from support import empty, needs, wait_until

import edgefer
from edgefer import Result
from edgefer.edge.core.results import Moment
from edgefer.edge.outputs.mqtt.broker import parse_broker
from edgefer.edge.outputs.mqtt.output import MqttOutput
from edgefer.edge.outputs.records import csv_text
from edgefer.edge.outputs.video import VideoFile
from edgefer.edge.pipeline.events import EventTracker


def made_face(label, face_id=1, side=50):
    scores = {"neutral": 0.5, "happiness": 0.5}
    return previews.made_face(face_id, label, (0, 0, side, side), scores)


def test_a_timestamp_has_milliseconds():
    arrival = datetime(2026, 3, 4, 5, 6, 7, 89_000, timezone.utc)
    record = Result([], 1.0, Moment("camera 0", 0, 0.0, arrival)).to_dict()
    assert record["timestamp"] == "2026-03-04T05:06:07.089Z"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"])
def test_text_that_starts_like_a_formula_is_quoted_and_numbers_are_not(name):
    [row] = csv.reader([csv_text([[name, "a=b", -1.5]])])
    assert row == [f"'{name}", "a=b", "-1.5"]


def test_a_long_pause_in_a_saved_video_is_shortened_to_a_minute(tmp_path):
    picture = empty((64, 48))
    video = VideoFile(path := tmp_path / "a.mp4", 10, picture)
    for time_s in (0, 0.1, 3600, 3600.1):
        video.write(picture, time_s)
    video.close()
    times_s = [frame.time_s for frame in edgefer.frames(path)]
    assert times_s == pytest.approx([0, 0.1, 60.1, 60.2], abs=0.002)


def test_a_missing_label_is_an_event_only_once_it_has_lasted():
    labels = ["neutral", None, None, "neutral", None, None, None, None, "neutral"]
    tracker = EventTracker()
    found = []
    for number, label in enumerate(labels):
        found += tracker.update(Result([made_face(label)], 1.0, Moment("a", number, number / 2)))
    assert [(event.frame, event.face.label) for event in found] == [
        (0, "neutral"),
        (7, None),
        (8, "neutral"),
    ]


def test_the_arrays_of_a_clip_are_taken_as_30_frames_a_second(recognizer, faces, monkeypatch):
    score_clip = recognizer.model.score_clip
    seen_s = []

    def noting_times(features, times_s):
        seen_s.extend(times_s)
        return score_clip(features, times_s)

    monkeypatch.setattr(recognizer.model, "score_clip", noting_times)
    edgefer.classify([faces["neutral"]] * 4, recognizer)
    assert seen_s == pytest.approx([0, 1 / 30, 2 / 30, 3 / 30])


@needs(MOSQUITTO)
def test_the_state_on_the_broker_has_the_label_of_the_largest_face(tmp_path, recognizer):
    crowd = [made_face("neutral", 1, 30), made_face("happiness", 2, 90), made_face("neutral", 3)]
    frame = edgefer.Frame(empty(), "a", 0, 0.0)
    with Mosquitto(tmp_path, "allow_anonymous true") as broker, listening(broker.port) as heard:
        address = parse_broker(f"mqtt://127.0.0.1:{broker.port}")
        output = MqttOutput(address, "a", None, previews.make_panel(recognizer))

        def states():
            output.write(frame, Result(crowd, 1.0, Moment.of(frame)))
            return heard["edgefer/a/state"]

        try:
            state = json.loads(wait_until(states)[0])
        finally:
            output.close()
    assert (state["faces"], state["label"]) == (3, "happiness")
