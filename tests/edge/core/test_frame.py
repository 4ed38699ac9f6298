"""Frames convert late, and arrays are read in the form that they have."""

from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from edgefer import Frame, UsageError
from edgefer.edge.core.aspect import parse_aspect
from edgefer.edge.core.picture import LazyPicture
from edgefer.edge.sources.source import View


@pytest.fixture(scope="module")
def bgr(faces):
    return (faces["happiness"] * (0.6, 0.75, 1.0)).astype(np.uint8)


def in_form(bgr, form):
    if form.startswith("nv"):
        planar = in_form(bgr, "yuv420" if form == "nv12" else "yv12")
        planar[len(bgr) :] = planar[len(bgr) :].reshape(2, -1).T.reshape(-1, bgr.shape[1])
        return planar
    names = {"yuv420": "YUV_I420", "yv12": "YUV_YV12", "yuyv": "YUV_YUYV", "uyvy": "YUV_UYVY"}
    return cv2.cvtColor(bgr, getattr(cv2, f"COLOR_BGR2{names.get(form, form.upper())}"))


def test_only_what_is_read_is_converted_and_only_once():
    to_grey = Mock(return_value=np.zeros((2, 4), np.uint8))
    to_colour = Mock()
    frame = Frame(View(rotate=90).show(LazyPicture((4, 2), to_grey, to_colour)), "a", 0, 0.0)
    later = replace(frame.retimed(2.0), number=5)
    assert (later.size, later.time_s, later.number) == ((2, 4), 2.0, 5)
    assert not to_grey.called
    assert later.grey is frame.grey
    assert (to_grey.call_count, to_colour.call_count) == (1, 0)


def test_a_plain_array_and_replacing_it(bgr):
    frame = Frame(bgr, "a", 3, 0.1)
    assert frame.image is bgr
    other = replace(frame, image=np.full((4, 6), 9, np.uint8))
    assert (other.image.shape, other.grey.max(), other.number) == ((4, 6, 3), 9, 3)
    assert frame.is_timed
    assert not Frame.from_array(bgr).is_timed


@pytest.mark.parametrize(
    "form", ["rgb", "rgba", "bgra", "yuv420", "yv12", "nv12", "nv21", "yuyv", "uyvy"]
)
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_each_form_gives_the_original(bgr, form, bits):
    array = in_form(bgr, form)
    if bits > 8:
        array = array.astype(np.uint16) << (bits - 8)
    frame = Frame.from_array(array, form, bits=bits)
    assert frame.size == (640, 480)
    assert cv2.absdiff(frame.image, bgr).mean() < 1.5
    assert cv2.absdiff(frame.grey, cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)).mean() < 1


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (lambda bgr: bgr.astype(np.uint16) << 2, "bits=10"),
        (lambda bgr: bgr.astype(np.uint16) << 4, "bits=12"),
        (lambda bgr: in_form(bgr, "yuv420"), "planar YUV420"),
        (lambda bgr: in_form(bgr, "nv12"), "planar YUV420"),
        (lambda bgr: in_form(bgr, "yuyv"), "yuyv"),
        (lambda bgr: bgr / 255, r"array \* 255"),
        (lambda bgr: bgr.transpose(2, 0, 1), "channels last"),
    ],
)
def test_an_array_that_is_evidently_in_another_form_is_refused(bgr, convert, message):
    with pytest.raises(UsageError, match=message):
        Frame(convert(bgr))


def test_grey_pictures_of_the_shape_of_yuv_are_accepted(faces):
    grey = cv2.resize(faces["neutral"][..., 0], (640, 720))
    for picture in (grey, np.full_like(grey, 128), grey // 8 + 112):
        assert Frame(picture).grey is picture


@pytest.mark.parametrize(
    ("form", "bits", "message"),
    [("yuv420", 16, "has the shape"), ("hsv", 16, "choose from"), ("bgr", 10, "cannot hold")],
)
def test_a_form_that_does_not_fit_is_refused(bgr, form, bits, message):
    with pytest.raises(UsageError, match=message):
        Frame.from_array(bgr.astype(np.uint16) << 8, form, bits=bits)


def test_aspects_as_people_write_them():
    for text in ("16:9", "16/9", " 16 : 9 ", "1920x1080", "1.778", "1.778:1", 16 / 9):
        assert parse_aspect(text) == pytest.approx(16 / 9, abs=0.001)
    for text in ("", "16:0", "0", "-1", "nan", "1,78", "169", "16:9:1", "9" * 400):
        with pytest.raises(UsageError, match="16:9"):
            parse_aspect(text)
