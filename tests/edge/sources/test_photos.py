"""Photos in every orientation, and in every form that a caller may hand over."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import edgefer
from edgefer.edge.sources.photo_headers import declared_size
from edgefer.edge.sources.photos import as_photo

CORNER = np.zeros((40, 64, 3), np.uint8)
CORNER[:16, :32] = (250, 120, 30)


def saved(kind, orientation=1, **options):
    if kind not in Image.registered_extensions().values():
        pytest.skip(f"this Pillow cannot write {kind}")
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = io.BytesIO()
    if orientation != 1:
        options["exif"] = exif
    Image.fromarray(CORNER).save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "AVIF"])
def test_every_form_is_upright_as_pillow_shows_it(tmp_path, kind, orientation):
    if kind == "AVIF" and not cv2.haveImageWriter("a.avif"):
        pytest.skip("this OpenCV has no AVIF")
    content = saved(kind, orientation)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))[..., ::-1]
    (path := tmp_path / "no-suffix").write_bytes(content)
    forms = [path, str(path), content, io.BytesIO(content), Image.open(io.BytesIO(content)), shown]
    for frame in [*map(as_photo, forms), *edgefer.frames(path)]:
        assert frame.is_photo
        assert cv2.absdiff(frame.image, shown).mean() < 3


def test_a_16_bit_pillow_image_is_not_clipped():
    deep = Image.fromarray(np.full((8, 8), 100 * 257, np.uint16))
    assert (as_photo(deep).grey == 100).all()


@pytest.mark.parametrize(
    ("photo", "message"),
    [(b"", "is empty"), (b"words", "damaged"), (io.StringIO("a"), "'rb'"), (3, "not int")],
)
def test_what_is_no_photo_is_refused(photo, message):
    with pytest.raises(edgefer.EdgeferError, match=message):
        as_photo(photo)


@pytest.mark.parametrize("name", ["a.heic", "a.jpg", "a"])
def test_heic_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(200))
    with pytest.raises(edgefer.SourceError, match=r"is a HEIC photo.*convert it to JPEG"):
        list(edgefer.frames(tmp_path / name))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {"orientation": 6}),
        ("JPEG", {"progressive": True}),
        ("PNG", {}),
        ("WEBP", {}),
        ("WEBP", {"lossless": True}),
        ("WEBP", {"orientation": 6}),
        ("AVIF", {}),
    ],
)
def test_the_size_is_read_from_the_header(kind, options):
    content = saved(kind, **options)
    assert declared_size(content) == (64, 40)
    for length in range(min(len(content), 300)):
        declared_size(content[:length])  # A cut header must not raise.
