"""Floors on real faces. They need the measuring data beside the checkout, and skip without it."""

from collections import Counter
from itertools import pairwise

import cv2
import numpy as np
import pytest
from support import ROOT, play

import edgefer
from bench.edge.faces import face_at, on_a_wall
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.export.embedded.corpus import read_ferplus, read_marked_faces

DATA = ROOT.parent / "shared/data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


@pytest.fixture(scope="module")
def marked():
    return read_marked_faces(DATA, "test")


def test_marked_faces_are_found_with_exact_landmarks_and_a_label(recognizer, marked):
    found = [face_at(recognizer.process_photo(image).faces, truth) for image, truth in marked]
    assert None not in found
    errors = [
        np.linalg.norm(face.landmarks - truth, axis=1).mean()
        / np.linalg.norm(truth[36] - truth[45])
        for face, (_, truth) in zip(found, marked, strict=True)
    ]
    assert np.mean(errors) < 0.036
    assert sum(face.label is None for face in found) <= 4


def test_backlit_faces_are_found(recognizer, marked):
    scenes = (on_a_wall(*face, brightness=0.15) for face in marked)
    found = [face_at(recognizer.process_photo(frame).faces, truth) for frame, truth in scenes]
    assert found.count(None) <= 5


def test_yaw_is_positive_toward_the_right_of_the_picture(recognizer, marked):
    pairs = []
    for image, truth in marked:
        face = face_at(recognizer.process_photo(image).faces, truth)
        across = truth[16] - truth[0]
        nose_offset = (truth[30] - (truth[0] + truth[16]) / 2) @ across / (across @ across)
        pairs.append((face.signals["yaw"], nose_offset))
    assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.9


def test_another_face_in_the_same_place_gets_a_new_id_and_its_own_scores(recognizer, marked):
    photos = [on_a_wall(*face, shade=120)[0] for face in marked[::2]]
    alone = [recognizer.process_photo(photo).faces[0].label for photo in photos]
    in_a_row = [found[0] for found in play(recognizer, photos)]
    assert np.mean([earlier.id < later.id for earlier, later in pairwise(in_a_row)]) > 0.95
    assert np.mean([face.label == label for face, label in zip(in_a_row, alone, strict=True)]) > 0.9


def test_pictures_without_people_have_no_face(recognizer):
    for name in ("no-faces", "videos/no-face.mp4"):
        assert not any(recognizer.process(frame).faces for frame in edgefer.frames(DATA / name))


def test_the_expressions_of_unseen_faces(recognizer):
    test = read_ferplus(DATA, "PublicTest")
    truths = np.array(EXPRESSIONS)[test.labels[::2]]
    guesses = [recognizer.process_photo(i, cropped=True).faces[0].label for i in test.images[::2]]
    is_right = truths == guesses
    assert is_right.mean() > 0.73
    assert np.mean([is_right[truths == label].mean() for label in EXPRESSIONS]) > 0.63


def test_a_real_video_has_one_id_and_a_steady_label(recognizer):
    results = [
        recognizer.process(f) for f in edgefer.frames(DATA / "videos/crying-to-laughing.mp4")
    ]
    faces = [result.faces[0] for result in results]
    assert {face.id for face in faces} == {1}
    # The label is null while her hand covers her mouth.
    labels = [face.label for face in faces if face.label]
    assert sum(a != b for a, b in pairwise(labels)) <= 6
    laughing = Counter(r.faces[0].label for r in results if 12 < r.moment.time_s < 18)
    assert laughing["happiness"] > 0.9 * laughing.total()


def test_a_blink_of_three_frames_shows(recognizer, marked):
    from edgefer.export.embedded.occlusion import with_closed_eyes

    shown = []
    for face in marked[::8]:
        frame, truth = on_a_wall(*face, shade=120)
        closed = cv2.GaussianBlur(
            with_closed_eyes(frame, truth, np.random.default_rng(0))[0], (3, 3), 0
        )
        results = play(recognizer, [frame] * 5 + [closed] * 3 + [frame] * 2)
        shown.append([found[0].signals["eyes_closed"] for found in results])
    assert (np.median(shown, axis=0) > 0.5).tolist() == [False] * 5 + [True] * 3 + [False] * 2
