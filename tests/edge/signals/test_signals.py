"""Head pose, eyes, mouth, quality and actions, through the public interfaces."""

import csv
import io

import cv2
import numpy as np
import pytest
from support import DEMO_CLIP, cli, noisy, placed, play, records

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.labels import ACTIONS, SIGNALS
from edgefer.edge.signals.mouth import Speech


def masked(recognizer, image, shade=0):
    points = recognizer.process_photo(image).faces[0].landmarks
    outline = cv2.convexHull(points[[*range(2, 15), 29]].astype(np.int32))
    return cv2.fillConvexPoly(image.copy(), outline, (shade,) * 3)


def test_a_photo_has_every_signal_but_speaking(recognizer, faces):
    (face,) = recognizer.process_photo(faces["neutral"]).faces
    assert tuple(face.signals) == SIGNALS
    assert face.signals["speaking"] is None
    assert abs(face.signals["yaw"]) < 6
    assert min(face.signals["facing"], face.signals["quality"]) > 0.8
    assert max(face.signals["eyes_closed"], face.signals["mouth_open"]) < 0.2
    assert (face.actions, face.reason) == (None, None)


def test_roll_is_positive_clockwise(recognizer, faces):
    upright, turned = (
        recognizer.process_photo(placed(faces["neutral"], (320, 240), degrees=counter)).faces[0]
        for counter in (0, -25)
    )
    assert turned.signals["roll"] - upright.signals["roll"] == pytest.approx(25, abs=3)


def test_the_pose_of_a_still_face_in_noise_holds_within_a_degree(recognizer, faces):
    rng = np.random.default_rng(0)
    results = play(recognizer, (noisy(faces["neutral"], rng) for _ in range(40)))
    angles = [[face.signals[name] for name in ("yaw", "pitch", "roll")] for (face,) in results]
    assert np.std(angles, axis=0).max() < 1


def test_the_mouth_and_the_actions_follow_the_expression(faces):
    recognizer = edgefer.Recognizer(actions=True)
    rest, smile, gasp = (
        recognizer.process_photo(faces[name]).faces[0]
        for name in ("neutral", "happiness", "surprise")
    )
    assert tuple(rest.actions) == ACTIONS
    assert smile.actions["mouthSmileLeft"] > 0.6 > 0.2 > rest.actions["mouthSmileLeft"]
    assert gasp.actions["jawOpen"] > rest.actions["jawOpen"] + 0.1
    assert gasp.signals["mouth_open"] > rest.signals["mouth_open"] + 0.3
    assert smile.signals["eyes_closed"] < 0.2


def test_each_shipped_action_follows_its_teacher():
    correlations = load_artifact("landmarker").card["action_correlations"]
    assert tuple(correlations) == ACTIONS
    assert len(ACTIONS) >= 20
    assert min(correlations.values()) >= 0.7


@pytest.mark.parametrize("fps", [15, 30, 60])
def test_syllables_are_speech_and_one_slow_opening_is_not(fps):
    times_s = np.arange(3 * fps) / fps

    def speaking(gaps):
        speech = Speech()
        return np.array([speech.update(gap, 1 / fps) for gap in gaps])

    assert speaking(0.02 + 0.015 * np.sin(2 * np.pi * 3 * times_s))[fps:].min() > 0.5
    assert speaking(np.interp(times_s, (0.5, 1, 2, 2.5), (0, 0.1, 0.1, 0))).max() < 0.2
    assert speaking(0.02 + 0.002 * np.sin(2 * np.pi * 7 * times_s)).max() == 0
    assert speaking(0.09 + 0.004 * np.sin(2 * np.pi * 7 * times_s)).max() == 0


UNREADABLE = {
    "the mouth is covered": masked,
    "the face is too blurred": lambda _, image: cv2.GaussianBlur(image, (0, 0), 11),
    "the face is too small": lambda _, image: cv2.resize(
        image, None, fx=0.085, fy=0.085, interpolation=cv2.INTER_AREA
    ),
}


@pytest.mark.parametrize("reason", UNREADABLE)
def test_a_face_that_cannot_be_read_gets_a_reason_and_no_label(recognizer, faces, reason):
    image = UNREADABLE[reason](recognizer, faces["neutral"])
    (face,) = recognizer.process_photo(image).faces
    assert (face.label, face.confidence, face.reason) == (None, 0, reason)
    assert face.signals["quality"] < 0.5
    clip = edgefer.classify([image] * 5, recognizer)
    assert (clip.label, clip.reason) == (None, reason)


@pytest.mark.parametrize(("frames", "labels"), [(20, []), (70, [None, "happiness"])])
def test_only_a_lasting_cover_is_an_event(recognizer, faces, frames, labels):
    smile = [faces["happiness"]] * 10
    images = smile + [masked(recognizer, faces["happiness"], 200)] * frames + smile
    timed = (edgefer.Frame(image, "test", n, n / 30) for n, image in enumerate(images))
    found = list(edgefer.events(timed, recognizer))
    assert [event.face.label for event in found[1:-1]] == labels
    assert {event.face.id for event in found} == {1}


def test_json_and_csv_carry_the_same_signals_and_actions(tmp_path):
    finished = cli(
        "run", DEMO_CLIP, "--frames", 40, "--actions", "--csv", "-", "--jsonl", tmp_path / "a"
    )
    (face,) = records((tmp_path / "a").read_text())[-1]["faces"]
    row = list(csv.DictReader(io.StringIO(finished.stdout)))[-1]
    assert (tuple(face["signals"]), tuple(face["actions"])) == (SIGNALS, ACTIONS)
    for name, value in (face["signals"] | face["actions"]).items():
        assert float(row[name]) == value
    assert "jawOpen" not in cli("run", DEMO_CLIP, "--frames", 1, "--csv", "-").stdout
