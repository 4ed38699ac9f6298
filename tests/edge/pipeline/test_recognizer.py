"""The faults that users of other tools report, on the demo face."""

import gc
import tracemalloc
from itertools import groupby

import cv2
import numpy as np
import pytest
from support import empty, noisy, placed, play, write_photo

import edgefer
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop


def labels_of(results):
    return [faces[0].label for faces in results]


def test_a_huge_face_is_cut_where_a_small_one_is(faces):
    huge = cv2.resize(faces["anger"], None, fx=7, fy=7)
    for pose in (CropBox(320 + 250j, 200 + 30j), CropBox(10 + 470j, 150)):
        enlarged = CropBox(7 * pose.centre + 3 + 3j, 7 * pose.axis)
        assert cv2.absdiff(crop(huge, enlarged, 48), crop(faces["anger"], pose, 48)).mean() < 1.2


def test_photos_of_each_expression(each_recognizer, faces):
    for label, image in faces.items():
        (face,) = each_recognizer.process_photo(image).faces
        assert face.label == label
        assert face.confidence == max(face.scores.values())
        assert sum(face.scores.values()) == pytest.approx(1)
        assert face.landmarks.shape == (68, 2)


def test_the_demo_shows_its_script_and_each_change_within_0_4_s(each_recognizer, demo):
    labels = labels_of(play(each_recognizer, demo))
    script = [
        "neutral",
        "happiness",
        "neutral",
        "surprise",
        "neutral",
        "anger",
        "sadness",
        "neutral",
    ]
    assert [label for label, _ in groupby(labels)] == script
    # Each change is half done 25 frames into its 30.
    assert labels[25 + 12 :: 30] == script[1:]


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_a_sudden_change_shows_within_0_4_s(each_recognizer, faces, fps):
    before, after = (placed(faces[label], (320, 240)) for label in ("happiness", "surprise"))
    labels = labels_of(play(each_recognizer, [before] * fps + [after] * int(0.4 * fps), fps))
    assert (labels[fps - 1], labels[-1]) == ("happiness", "surprise")


def test_path_bgr_grey_and_other_arrays_agree(recognizer, faces, tmp_path):
    image = faces["happiness"]
    expected = recognizer.process_photo(image)
    for form in (
        write_photo(tmp_path / "a.png", image),
        cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        image.astype(np.uint16) * 257,
        np.asfortranarray(image),
    ):
        assert recognizer.process_photo(form) == expected


@pytest.mark.parametrize(
    "frame", [None, np.zeros((0, 0, 3), np.uint8), np.zeros((9, 9, 2), np.uint8), np.zeros((9, 9))]
)
def test_what_is_no_frame_is_refused(recognizer, frame):
    with pytest.raises(edgefer.UsageError, match="a frame must"):
        recognizer.process(frame)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 15), (17, 17)])
def test_odd_sizes_hold_no_face(recognizer, shape):
    assert recognizer.process(np.zeros(shape, np.uint8)).faces == []
    assert len(recognizer.process_photo(np.zeros(shape, np.uint8), cropped=True).faces) == 1


def test_a_cropped_face(recognizer, faces):
    x, y, width, height = recognizer.process_photo(faces["happiness"]).faces[0].box
    tight = cv2.resize(faces["happiness"][y - 25 : y + height, x : x + width], (48, 48))
    assert recognizer.process_photo(tight, cropped=True).faces[0].label == "happiness"


HARD = {
    "dim": lambda face: (face * 0.15).astype(np.uint8),
    "tilted left": lambda face: placed(face, (320, 240), degrees=30),
    "tilted right": lambda face: placed(face, (320, 240), degrees=-30),
    "distant": lambda face: placed(face, (900, 200), scale=0.33, onto=empty((1280, 720))),
    "close": lambda face: placed(face, (320, 230), scale=2.3),
    "cut left": lambda face: placed(face, (55, 240)),
    "cut right": lambda face: placed(face, (585, 240)),
    "cut top": lambda face: placed(face, (320, 60)),
    "cut bottom": lambda face: placed(face, (320, 400)),
}


@pytest.mark.parametrize("case", HARD)
def test_hard_faces_are_found(recognizer, faces, case):
    image = HARD[case](faces["happiness"])
    for result in (recognizer.process(image), recognizer.process_photo(image)):
        (face,) = result.faces
        x, y, width, height = face.box
        assert face.label == "happiness"
        assert 0 <= x < x + width <= image.shape[1]
        assert 0 <= y < y + height <= image.shape[0]


def test_noise_black_and_white_get_no_label(recognizer):
    rng = np.random.default_rng(0)
    frames = [rng.integers(0, 256, (480, 640, 3), np.uint8) for _ in range(10)]
    frames += [empty() * 0, empty() * 0 + 255, noisy(empty(), rng)]
    assert not any(play(recognizer, frames, fps=1))


@pytest.mark.parametrize("wait", range(20, 28))
def test_a_newcomer_is_found_within_0_3_s(recognizer, faces, wait):
    one = placed(faces["neutral"], (160, 240))
    two = placed(faces["happiness"], (480, 240), onto=one)
    results = play(recognizer, [one] * wait + [two] * 9)
    assert [(face.id, face.label) for face in results[-1]] == [(1, "neutral"), (2, "happiness")]


@pytest.mark.parametrize(("gap", "returning_id"), [(15, 1), (90, 2)])
def test_a_lost_face_goes_at_once_and_keeps_its_id_briefly(recognizer, faces, gap, returning_id):
    face = faces["neutral"]
    covered = cv2.rectangle(face.copy(), (200, 80), (500, 400), (120, 130, 170), cv2.FILLED)
    results = play(recognizer, [face] * 10 + [covered] * gap + [face] * 9)
    assert not any(results[10 : 10 + gap])
    assert [face.id for face in results[-1]] == [returning_id]


@pytest.mark.parametrize(("step", "apart"), [(4, 0), (10, 0), (6, 60)])
def test_crossing_faces_keep_their_ids(recognizer, faces, step, apart):
    frames = [
        placed(
            faces["happiness"],
            (x, 240),
            scale=0.6,
            onto=placed(faces["surprise"], (640 - x, 240 - apart), scale=0.6),
        )
        for x in range(100, 541, step)
    ]
    results = play(recognizer, frames)
    first, last = ({face.id: face.label for face in faces} for faces in (results[0], results[-1]))
    assert len(first) == 2
    assert last == first


def test_max_faces_keeps_the_largest(faces):
    image = placed(
        faces["happiness"], (480, 240), onto=placed(faces["neutral"], (150, 240), scale=0.5)
    )
    assert [f.label for f in edgefer.Recognizer(max_faces=1).process(image).faces] == ["happiness"]


@pytest.mark.parametrize("label", ["neutral", "sadness"])
def test_a_still_face_with_sensor_noise_does_not_flicker(each_recognizer, faces, label):
    rng = np.random.default_rng(0)
    results = play(each_recognizer, (noisy(faces[label], rng) for _ in range(120)))
    assert set(labels_of(results)) == {label}


def test_a_smile_held_from_the_first_frame_stays_a_smile(each_recognizer, faces):
    assert set(labels_of(play(each_recognizer, [faces["happiness"]] * 1800))) == {"happiness"}
    assert edgefer.classify([faces["happiness"]] * 60, each_recognizer).label == "happiness"


def test_frames_without_times_are_still_searched(recognizer, faces):
    results = [recognizer.process(frame).faces for frame in [empty()] + [faces["neutral"]] * 9]
    assert results[-1]


def test_memory_stays_flat_as_faces_come_and_go(each_recognizer, faces):
    visit = [cv2.resize(faces["neutral"], (160, 120))] * 3 + [empty((160, 120))] * 3

    def used_after(visits):
        for frame in visit * visits:
            each_recognizer.process(frame, next(seconds))
        gc.collect()
        # onnxruntime keeps a bounded pool of small objects, which fills at its own pace.
        ours = tracemalloc.take_snapshot().filter_traces(
            [tracemalloc.Filter(False, "*onnxruntime*")]
        )
        return sum(trace.size for trace in ours.traces)

    seconds = iter(range(10**6))
    tracemalloc.start()
    try:
        warm = used_after(300)
        assert used_after(200) - warm < 20_000
    finally:
        tracemalloc.stop()
    assert each_recognizer.process(visit[0], next(seconds)).faces[0].id == 501


def test_a_clip_is_named_for_its_expression_not_its_rest(each_recognizer, demo):
    result = edgefer.classify(demo[:36], each_recognizer)
    assert (result.label, result.frames) == ("happiness", 36)
    assert edgefer.classify(demo[:20], each_recognizer).label == "neutral"


def test_a_clip_is_about_the_largest_face_that_stays(recognizer, faces):
    small = placed(faces["surprise"], (80, 240), scale=0.4)
    both = placed(faces["happiness"], (230, 240), scale=0.6, onto=small)
    crowd = placed(faces["anger"], (480, 240), onto=both)
    assert edgefer.classify([crowd] * 10 + [both] * 50, recognizer).label == "happiness"


def test_a_clip_without_a_face_gets_a_reason(recognizer):
    result = edgefer.classify([empty()] * 5, recognizer)
    assert (result.label, result.reason) == (None, "no face was found")
