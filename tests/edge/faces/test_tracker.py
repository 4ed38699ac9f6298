"""Ids, and the search for faces that are hard to catch."""

import logging

import cv2
import numpy as np
import pytest
from support import empty, noisy, placed, play

import edgefer
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop


@pytest.mark.parametrize("gap", range(42, 50))
def test_an_id_never_comes_back_after_its_face_has_left(recognizer, faces, gap):
    images = [faces["neutral"]] * 5 + [empty()] * gap + [faces["neutral"]] * 10
    frames = (edgefer.Frame(image, "test", n, n / 30) for n, image in enumerate(images))
    arrivals = [e.face.id for e in edgefer.events(frames, recognizer) if e.kind == "arrived"]
    assert arrivals == ([1] if gap < 45 else [1, 2])


def test_an_outage_ends_all_ids(recognizer, faces):
    recognizer.process(faces["neutral"], 0.0)
    recognizer.interrupt()
    assert [face.id for face in recognizer.process(faces["neutral"], 30.0).faces] == [2]


def test_a_slow_camera_keeps_its_ids(recognizer, faces):
    results = play(recognizer, [faces["neutral"]] * 4, fps=0.2)
    assert [found[0].id for found in results] == [1] * 4


def test_a_small_dim_face_in_noise_keeps_its_id(recognizer, faces):
    rng = np.random.default_rng(0)
    dim = (placed(faces["neutral"], (320, 240), scale=0.3) * 0.4).astype(np.uint8)
    results = play(recognizer, (noisy(dim, rng, 5) for _ in range(40)))
    assert {face.id for found in results for face in found} == {1}


@pytest.mark.parametrize("fps", [15, 25, 30])
@pytest.mark.parametrize("lit_first", [0, 1])
def test_a_lamp_that_lights_every_other_frame_hides_no_face(recognizer, faces, fps, lit_first):
    lit = placed(faces["neutral"], (320, 240), scale=0.4)
    frames = [lit if number % 2 == lit_first else empty() for number in range(fps)]
    assert {face.id for found in play(recognizer, frames, fps) for face in found} == {1}


@pytest.mark.parametrize("degrees", [90, -90])
def test_a_face_that_lies_down_from_the_start_is_found(recognizer, faces, degrees):
    (face,) = play(recognizer, [placed(faces["happiness"], (300, 240), degrees=degrees)] * 45)[-1]
    assert face.label == "happiness"
    assert face.signals["roll"] == pytest.approx(-degrees, abs=10)


def test_an_upside_down_camera_gets_one_hint(faces, caplog):
    recognizer = edgefer.Recognizer()
    with caplog.at_level(logging.WARNING, "edgefer"):
        play(recognizer, [faces["neutral"]] * 60)
        assert not caplog.messages
        recognizer.reset()
        play(recognizer, [cv2.flip(faces["neutral"], -1)] * 120)
    assert len(caplog.messages) == 1
    assert "--rotate 180" in caplog.messages[0]


@pytest.mark.parametrize("turns", range(4))
def test_a_box_in_a_turned_picture_cuts_the_same_pixels_in_the_upright_one(faces, turns):
    image, box = faces["anger"], CropBox(250 + 300j, 60 + 10j)
    turned = crop(np.rot90(image, turns).copy(), box, 48)
    assert cv2.absdiff(turned, crop(image, box.unturned(turns, image.shape), 48)).max() <= 2


def test_a_still_picture_is_searched_less_and_a_newcomer_is_found_as_soon(
    recognizer, faces, monkeypatch
):
    alone = placed(faces["neutral"], (160, 240), scale=0.4)
    both = placed(faces["happiness"], (480, 240), scale=0.4, onto=alone.copy())
    detector, searches = recognizer.finder.detector, []
    detect = detector.detect
    monkeypatch.setattr(detector, "detect", lambda *given: searches.append(1) or detect(*given))
    for arrival in (150, 157, 164):
        searches.clear()
        results = play(recognizer, [alone] * arrival + [both] * 8)
        assert len(results[-1]) == 2
        assert len(searches) < arrival / 7 * 0.7


def test_an_overturned_face_on_a_forehead_is_a_phantom_but_a_neighbour_is_not(
    recognizer, faces, monkeypatch
):
    finder = recognizer.finder
    face = finder.in_photo(faces["neutral"])[0]
    monkeypatch.setattr(finder, "_checked", lambda _, box, *__: face._replace(box=box))
    above = face.box.centre - 0.37j * face.box.axis

    def found(axis):
        monkeypatch.setattr(finder.detector, "detect", lambda *_: [(CropBox(above, axis), 99)])
        return len(finder.search(faces["neutral"], 240, [face.box]))

    assert (found(-face.box.axis), found(face.box.axis)) == (0, 1)
