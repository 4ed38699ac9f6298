"""Video that is damaged, joined, raw, or in an unusual pixel format."""

import os
import pickle
import threading

import cv2
import numpy as np
import pytest
from support import DEMO_CLIP, encode, ffmpeg, needs

import edgefer

pytestmark = needs("ffmpeg")
WITH_SOUND = ["-f", "lavfi", "-i", "sine=d=3"]


def times(path):
    return [frame.time_s for frame in edgefer.frames(path)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", []),
        ("sound.mkv", WITH_SOUND),
        ("live.webm", ["-c:v", "libvpx", "-live", 1]),
        ("a.ts", []),
        ("sound.m2ts", WITH_SOUND),
        ("a.avi", []),
        ("mjpeg.avi", [*WITH_SOUND, "-c:v", "mjpeg", "-c:a", "pcm_s16le"]),
        ("mpeg4.avi", ["-c:v", "mpeg4"]),
        ("a.mp4", []),
        ("a.flv", []),
        ("a.mpg", ["-c:v", "mpeg2video"]),
    ],
)
def test_damage_is_named_after_the_good_frames(tmp_path, name, options):
    path = encode(tmp_path / name, *options)
    assert times(path) == pytest.approx(np.arange(90) / 30, abs=0.002)
    whole = path.read_bytes()
    tenth = len(whole) // 10
    for start in (3 * tenth, 5 * tenth, 7 * tenth):
        path.write_bytes(whole[:start] + bytes(tenth) + whole[start + tenth :])
        frames = []
        with pytest.raises(edgefer.SourceError, match=f"{name} is damaged"):
            frames.extend(edgefer.frames(path))
        assert len(frames) >= 15


@pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.avi", "a.mp4"])
def test_the_frames_after_a_large_hole_are_read(tmp_path, name):
    path = encode(tmp_path / name, "-vf", "noise=alls=99:allf=t", "-qp", 0, "-g", 10)
    whole = path.read_bytes()
    start = len(whole) // 3
    size = 150_000
    assert size < start
    path.write_bytes(whole[:start] + bytes(size) + whole[start + size :])
    frames = []
    with pytest.raises(edgefer.SourceError, match=f"{name} is damaged"):
        frames.extend(edgefer.frames(path))
    assert len(frames) >= 55


def test_a_variable_rate_keeps_its_times_and_is_not_damage(tmp_path):
    gap = ["-vf", "select='not(between(n,10,69))'", "-vsync", "vfr"]
    expected = np.r_[0:10, 70:90] / 30
    for name in ("a.mkv", "a.ts", "a.mp4"):
        assert times(encode(tmp_path / name, *gap)) == pytest.approx(expected, abs=0.002)


def test_joined_recordings_keep_their_shapes_and_time_goes_on(tmp_path):
    parts = [
        encode(tmp_path / "wide.ts", frames=30),
        encode(tmp_path / "tall.ts", size="64x96", frames=30),
        encode(tmp_path / "squeezed.ts", "-vf", "setsar=2", size="64x64", frames=30),
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(edgefer.frames(path))
    assert [frame.size for frame in frames] == [(96, 64)] * 30 + [(64, 96)] * 30 + [(128, 64)] * 30
    assert all(f.image.shape[:2] == f.grey.shape == f.size[::-1] for f in frames)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(90) / 30)


def test_a_recording_that_begins_between_keyframes_is_not_damaged(tmp_path):
    content = encode(path := tmp_path / "a.ts").read_bytes()
    path.write_bytes(content[188 * (len(content) // 188 // 6) :])
    assert len(times(path)) == 60


@pytest.mark.parametrize("fps", [15, 30, 50])
def test_raw_h264_has_the_rate_that_it_states(tmp_path, fps):
    path = encode(tmp_path / "a.h264", "-r", fps, "-frames:v", 40)
    assert times(path) == pytest.approx(np.arange(40) / fps)


def test_raw_mjpeg_without_a_suffix_is_a_video(tmp_path):
    path = encode(tmp_path / "recording", "-c:v", "mjpeg", "-f", "mjpeg", frames=9)
    assert times(path) == pytest.approx(np.arange(9) / 30)


@pytest.mark.parametrize(
    ("codec", "pixels", "levels"),
    [
        ("libx264", "yuv420p", "tv"),
        ("mjpeg", "yuvj422p", "pc"),
        ("ffv1", "yuv420p", "pc"),
        ("ffv1", "yuv420p10le", "tv"),
        ("ffv1", "yuv444p12le", "pc"),
        ("ffv1", "gray", "pc"),
        ("ffv1", "gray16le", "pc"),
        ("ffv1", "bgr0", "pc"),
        ("rawvideo", "yuyv422", "tv"),
        ("png", "pal8", "pc"),
    ],
)
def test_grey_and_colour_have_the_levels_of_the_original(tmp_path, codec, pixels, levels):
    ramp = np.tile(np.linspace(0, 255, 90).round().astype(np.uint8), (40, 1))
    original = cv2.cvtColor(ramp, cv2.COLOR_GRAY2BGR)
    original[20:] = (110, 140, 190)
    cv2.imwrite(str(tmp_path / "a.png"), original)
    filters = f"scale=out_range={levels}"
    if pixels == "pal8":
        filters = "split[a][b];[a]palettegen[p];[b][p]paletteuse"
    options = ["-vf", filters, "-c:v", codec, "-pix_fmt", pixels, "-color_range", levels]
    ffmpeg("-i", tmp_path / "a.png", *options, tmp_path / "a.mkv")
    (frame,) = edgefer.frames(tmp_path / "a.mkv")
    assert cv2.absdiff(frame.grey, cv2.cvtColor(original, cv2.COLOR_BGR2GRAY)).mean() < 2
    assert cv2.absdiff(frame.grey, cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)).mean() < 1.5
    assert frame.grey.flags.c_contiguous
    assert frame.image.flags.c_contiguous


@pytest.mark.parametrize(("codec", "pixels"), [("libx264", "yuvj420p"), ("qtrle", "rgb24")])
def test_drawing_on_a_frame_does_not_reach_the_next(tmp_path, codec, pixels):
    path = encode(tmp_path / "a.mov", "-c:v", codec, "-pix_fmt", pixels, frames=20)
    untouched = [frame.grey for frame in edgefer.frames(path)]
    for frame, expected in zip(edgefer.frames(path), untouched, strict=True):
        assert (frame.grey == expected).all()
        frame.grey[:] = frame.image[:] = 0


def test_a_frame_outlives_its_source_and_can_be_pickled():
    with edgefer.frames(DEMO_CLIP) as source:
        frame = next(source)
    assert (pickle.loads(pickle.dumps(frame)).image == frame.image).all()


def test_a_name_and_a_title_that_are_not_utf8(tmp_path):
    path = encode(tmp_path / "caf\udce9 %d.avi", "-metadata", "title=caf\udce9", frames=5)
    assert len(times(path)) == 5


def test_a_pipe(tmp_path):
    content = encode(tmp_path / "a.ts").read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    assert len(times(pipe)) == 90


def test_a_stated_aspect_comes_before_size_and_rotation(tmp_path):
    path = encode(tmp_path / "a.mp4", "-vf", "setsar=2", size="72x72", frames=1)
    assert next(edgefer.frames(path, aspect="16:9")).grey.shape == (72, 128)
    frame = next(edgefer.frames(path, aspect=16 / 9, size=(64, 64), rotate=90))
    assert frame.size == frame.image.shape[1::-1] == (36, 64)
