"""Reading a caller's array, in one of the pixel formats that cameras and libraries give."""

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.limits import PICTURE_LIMIT, is_too_large
from edgefer.edge.core.picture import ArrayPicture, LazyPicture, Picture, expand_range

# The number of channels, and OpenCV's conversions to grey and to BGR.
_INTERLEAVED = {
    "rgb": (3, cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2GRAY, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2GRAY, cv2.COLOR_RGBA2BGR),
}
_PLANAR = ("yuv420", "yv12", "nv12", "nv21")
_PACKED = ("yuyv", "uyvy")
FORMS = ("grey", "bgr", *_INTERLEAVED, *_PLANAR, *_PACKED)
_FORM_BY_CHANNELS = {(): "grey", (1,): "grey", (3,): "bgr", (4,): "bgra"}
_LOW_BITS = 12
"""A uint16 array that uses no more bits than this is taken for unscaled sensor values."""


def picture_from(
    array: Array, form: str | None = None, bits: int | None = None, full_range: bool = False
) -> Picture:
    """The picture in an array. `Frame.from_array` describes the arguments."""
    _check_array(array)
    array = _to_8_bits(array, bits)
    form = form or _evident_form(array)
    if form not in FORMS:
        raise UsageError(f"there is no form {form!r}", hint=f"choose from {', '.join(FORMS)}")
    if array.shape[2:] == (1,):
        array = array[..., 0]
    if form in _PLANAR:
        if array.ndim != 2 or array.shape[0] % 3 or array.shape[1] % 2:
            raise _wrong_shape(array, form, "(height * 3 / 2, width), with even height and width")
        return _planar_picture(array, form, full_range)
    if form in _PACKED:
        if array.shape[2:] != (2,) or array.shape[1] % 2:
            raise _wrong_shape(array, form, "(height, width, 2), with an even width")
        luma_at = form.index("y")
        chroma = array[..., 1 - luma_at]
        return _yuv_picture(array[..., luma_at], chroma[:, 0::2], chroma[:, 1::2], full_range)
    if form in _INTERLEAVED:
        channels, to_grey, to_bgr = _INTERLEAVED[form]
        if array.shape[2:] != (channels,):
            raise _wrong_shape(array, form, f"(height, width, {channels})")
        return LazyPicture(
            (array.shape[1], array.shape[0]),
            lambda: cv2.cvtColor(array, to_grey),
            lambda: cv2.cvtColor(array, to_bgr),
        )
    if array.shape[2:] != ((3,) if form == "bgr" else ()):
        raise _wrong_shape(
            array, form, "(height, width, 3)" if form == "bgr" else "(height, width)"
        )
    return ArrayPicture(array)


def _check_array(array: Array) -> None:
    if not isinstance(array, np.ndarray):
        raise UsageError(f"a frame must be a NumPy array, not {type(array).__name__}")
    if not array.size or array.ndim not in (2, 3):
        raise UsageError(f"a frame must be grey, BGR or BGRA, not of shape {array.shape}")
    if is_too_large(*array.shape[:2]):
        raise UsageError(f"a frame of shape {array.shape} is too large", hint=PICTURE_LIMIT)
    if array.dtype not in (np.uint8, np.uint16):
        hint = "for values from 0 to 255, pass array.astype('uint8')"
        if array.dtype.kind == "f":
            hint = f"for values from 0 to 1, pass (array * 255).round().astype('uint8'); {hint}"
        raise UsageError(f"a frame must be uint8 or uint16, not {array.dtype}", hint=hint)


def _wrong_shape(array: Array, form: str, expected: str) -> UsageError:
    return UsageError(f"a {form} frame has the shape {expected}, not {array.shape}")


def _to_8_bits(array: Array, bits: int | None) -> Image:
    if bits is not None and bits not in range(8, 8 * array.itemsize + 1):
        raise UsageError(f"bits must be from 8 to 16, and fit in {array.dtype}; it is {bits}")
    if array.dtype == np.uint8:
        return array
    brightest = int(array.max())
    if bits is None and 0 < brightest < 1 << _LOW_BITS:
        likely_bits = next(n for n in (8, 10, 12) if brightest < 1 << n)
        raise UsageError(
            f"this uint16 frame has no value above {brightest}, and would be read as nearly black",
            hint=f"give its depth, as in Frame.from_array(array, bits={likely_bits})",
        )
    bits = int(bits or 16)
    if brightest >> bits:
        raise UsageError(
            f"a frame of {bits} bits cannot hold the value {brightest}",
            hint="where the values fill the high bits, as in P010, give bits=16",
        )
    return (array >> (bits - 8)).astype(np.uint8)


def _evident_form(array: Image) -> str:
    form = _FORM_BY_CHANNELS.get(array.shape[2:])
    if form is None:
        hint = None
        if array.shape[2] == 2:
            hint = "for packed YUV, use Frame.from_array(array, 'yuyv') or 'uyvy'"
        elif array.shape[0] in (1, 3, 4):
            hint = "move the channels last, with array.transpose(1, 2, 0)"
        raise UsageError(f"a frame must be grey, BGR or BGRA, not of shape {array.shape}", hint)
    if form == "grey" and _looks_like_yuv420(array.reshape(array.shape[:2])):
        raise UsageError(
            f"this frame of shape {array.shape} looks like planar YUV420, not grey",
            hint="give its form, as in Frame.from_array(array, 'yuv420'), 'nv12' or 'grey'",
        )
    return form


def _looks_like_yuv420(array: Image) -> bool:
    """Whether the bottom third is chroma: values near 128 that begin at a seam across the array.

    A grey photo has no such seam at exactly that row, and most fail on their shape alone.
    """
    rows, width = array.shape
    if rows % 3 or width % 2 or min(rows, width) < 48:
        return False
    seam = rows * 2 // 3
    step = width // 64 | 1  # An odd step samples both U and V where they alternate.
    near_seam = array[seam - 3 : seam + 3, ::step].astype(np.int16)
    steps = np.abs(near_seam[1:] - near_seam[:-1]).sum(axis=1).tolist()
    if steps[2] < 3 * max(steps[0], steps[1], steps[3], steps[4], near_seam.shape[1]):
        return False
    chroma = array[seam :: max(rows // 96, 1), ::step].astype(np.int16) - 128
    return bool(abs(chroma.mean()) < 12 and np.abs(chroma).mean() < 32)


def _planar_picture(array: Image, form: str, full_range: bool) -> Picture:
    height, width = array.shape[0] * 2 // 3, array.shape[1]
    luma = array[:height]
    chroma = array[height:]
    if form.startswith("nv"):
        first, second = chroma[:, 0::2], chroma[:, 1::2]
    else:
        first, second = chroma.reshape(2, height // 2, width // 2)
    blue, red = (first, second) if form in ("yuv420", "nv12") else (second, first)
    return _yuv_picture(luma, blue, red, full_range)


def _yuv_picture(luma: Image, blue: Image, red: Image, full_range: bool) -> Picture:
    size = luma.shape[1], luma.shape[0]

    def to_grey() -> Image:
        return np.ascontiguousarray(luma) if full_range else expand_range(luma)

    def to_colour() -> Image:
        # OpenCV's own YUV conversions assume video levels, and would clip a full-range picture.
        chroma = [red, blue]
        if not full_range:
            chroma = [cv2.addWeighted(c, 255 / 224, c, 0, 128 - 128 * 255 / 224) for c in chroma]
        planes = [to_grey(), *(cv2.resize(plane, size) for plane in chroma)]
        return cv2.cvtColor(cv2.merge(planes), cv2.COLOR_YCrCb2BGR)

    return LazyPicture(size, to_grey, to_colour)
