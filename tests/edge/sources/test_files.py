"""Photos and videos as users really have them."""

import cv2
import numpy as np
import pytest
from PIL import Image
from support import DEMO_CLIP, ffmpeg, needs, write_photo, write_video

import edgefer


def only_image(path, **options):
    (frame,) = edgefer.frames(path, **options)
    return frame.image


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation(faces, tmp_path, suffix, orientation, turns):
    if suffix == ".webp" and (cv2.getVersionMajor(), cv2.getVersionMinor()) < (4, 14):
        pytest.skip("older OpenCV reads no EXIF from WebP")
    exif, path = Image.Exif(), tmp_path / f"turned{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(faces["happiness"], turns)).save(path, exif=exif)
    assert cv2.absdiff(only_image(path), faces["happiness"]).mean() < 2


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("grey.png", lambda grey: grey),
        ("alpha.png", lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA)),
        ("deep.png", lambda grey: grey.astype(np.uint16) * 257),
        ("deep.tif", lambda grey: grey.astype(np.uint16) * 257),
        ("Größe 顔 100%d.PNG", lambda grey: grey),
        ("not-utf8-\udce9.png", lambda grey: grey),
    ],
)
def test_photo_forms_equal_the_clean_one(faces, tmp_path, name, convert):
    grey = faces["happiness"][..., 0]
    assert (only_image(write_photo(tmp_path / name, convert(grey))) == grey[..., None]).all()


def test_a_folder_is_read_in_natural_order_without_strays(faces, tmp_path):
    for name in ("f10.jpg", "f2.JPG", "F1.png"):
        write_photo(tmp_path / name, faces["neutral"])
    for name in (".DS_Store", "._f2.JPG", "Thumbs.db"):
        (tmp_path / name).write_text("stray")
    names = [frame.source for frame in edgefer.frames(tmp_path)]
    assert names == [str(tmp_path / name) for name in ("F1.png", "f2.JPG", "f10.jpg")]


def test_size_rotation_and_flip(tmp_path):
    image = np.zeros((100, 200, 3), np.uint8)
    image[:20, :20] = 255
    path = write_photo(tmp_path / "corner.png", image)
    assert only_image(path, rotate=90)[0, -1, 0] == 255
    assert only_image(path, rotate=90, flip=True)[0, 0, 0] == 255
    assert only_image(path, size=(100, 100)).shape == (50, 100, 3)


@pytest.mark.parametrize("name", ["Größe 顔.MP4", "a:b.avi", "clip.mkv"])
def test_every_frame_comes_once_with_its_time(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / name, [np.full((48, 64, 3), 8 * n, np.uint8) for n in range(25)], fps=25)
    frames = list(edgefer.frames(name))
    assert [round(frame.image.mean() / 8) for frame in frames] == list(range(25))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(25) / 25)


def test_fps_skips_frames_of_a_file():
    assert [frame.number for frame in edgefer.frames(DEMO_CLIP, fps=10)] == list(range(0, 240, 3))


@needs("ffmpeg")
@pytest.mark.parametrize(("tag", "turns"), [(90, 3), (180, 2), (270, 1)])
def test_a_phone_video_is_turned_upright(faces, tmp_path, tag, turns):
    write_video(tmp_path / "raw.mp4", [np.rot90(faces["happiness"], turns).copy()] * 3)
    content = bytearray((tmp_path / "raw.mp4").read_bytes())
    cos, sin = (round(f(np.radians(tag))) << 16 for f in (np.cos, np.sin))
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = np.array([cos, -sin, 0, sin, cos], ">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(content)
    ffmpeg("-i", tmp_path / "phone.mp4", "-frames:v", 1, tmp_path / "as-players-show-it.png")
    image = next(edgefer.frames(tmp_path / "phone.mp4")).image
    assert cv2.absdiff(image, only_image(tmp_path / "as-players-show-it.png")).mean() < 3
    assert cv2.absdiff(image, faces["happiness"]).mean() < 5


@needs("ffmpeg")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", []),
        ("b.mp4", ["-movflags", "faststart"]),
        ("c.mkv", []),
        ("d.avi", []),
        ("e.flv", []),
    ],
)
def test_a_cut_video_is_named_and_a_whole_one_is_not(tmp_path, name, options):
    path = tmp_path / name
    ffmpeg("-i", DEMO_CLIP, "-t", 2, *options, path)
    assert len(list(edgefer.frames(path))) == 60
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(edgefer.SourceError, match=f"{name} is cut short"):
        list(edgefer.frames(path))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_cut_photo_is_refused(faces, tmp_path, suffix):
    path = write_photo(tmp_path / f"cut{suffix}", faces["neutral"])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(edgefer.SourceError, match="damaged"):
        only_image(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.mp4", b"", "is empty"),
        ("empty.jpg", b"", "is empty"),
        ("notes.txt", b"plain words\n" * 500, "no video"),
        ("notes.mp4", b"plain words\n" * 500, "no video"),
    ],
)
def test_what_is_no_video_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(edgefer.SourceError, match=message):
        list(edgefer.frames(tmp_path / name))


@needs("ffmpeg")
def test_pixels_that_are_not_square_are_made_so(demo, tmp_path):
    ffmpeg("-i", DEMO_CLIP, "-vf", "scale=320:480,setsar=2", "-frames:v", 1, tmp_path / "dv.mp4")
    assert cv2.absdiff(only_image(tmp_path / "dv.mp4"), demo[0]).mean() < 3
