"""Input past a stated limit is refused by name, under a cap on memory and on processor time."""

import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import cv2
import numpy as np
import pytest
from support import DEMO_CLIP, assert_one_line, cli, ffmpeg, needs

from edgefer.edge.sources import study

MAX_DATA_BYTES = 900 << 20
MAX_CPU_S = 20


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_S,) * 2)

    return cli(*arguments, preexec_fn=cap)


def hollow(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def test_a_picture_of_900_megapixels(tmp_path):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content))
            + kind
            + content
            + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30000, 30000, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(bytes(3751 * 30000), 1))
    (path := tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b"")
    )
    assert_one_line(capped("run", path), 1, "134 megapixels")


def test_large_photos_fit_where_one_does_and_a_lack_of_memory_is_not_damage(tmp_path):
    content = cv2.imencode(".jpg", np.zeros((6000, 8000, 3), np.uint8))[1]
    for number in range(6):
        content.tofile(tmp_path / f"{number}.jpg")
    script = """
import resource, sys, edgefer
from edgefer.edge.device.board import system_file
source = edgefer.frames(sys.argv[1])
used = int(system_file("proc/self/status").partition("VmData:")[2].split()[0]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (int(sys.argv[2]) << 20),) * 2)
print(sum(frame.grey.shape == (6000, 8000) for frame in source))
"""

    def read_within(megabytes):
        command = [sys.executable, "-c", script, tmp_path, str(megabytes)]
        return subprocess.run(command, capture_output=True, text=True)

    assert read_within(170).stdout == "6\n"
    assert "not enough memory to decode" in read_within(30).stderr.splitlines()[-1]


def test_video_frames_past_the_limit(tmp_path):
    (path := tmp_path / "a.y4m").write_bytes(
        b"YUV4MPEG2 W40000 H16 F30:1 Cmono\nFRAME\n" + bytes(640000)
    )
    assert_one_line(capped("run", path), 1, "32000 pixels a side")


@needs("ffmpeg")
def test_a_clip_of_more_than_a_day(tmp_path):
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "color=s=32x32:r=1",
        "-t",
        90000,
        "-c:v",
        "mpeg4",
        path := tmp_path / "a.mp4",
    )
    assert_one_line(capped("classify", path), 1, "24 hours")


def test_an_artifact_that_unpacks_to_more_than_a_gigabyte(tmp_path):
    with zipfile.ZipFile(
        path := tmp_path / "m.efm", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("manifest.json", "{}")
        with archive.open("a.npy", "w") as member:
            for _ in range(65):
                member.write(bytes(1 << 24))
    assert_one_line(capped("info", path), 1, "1 GiB")


@pytest.mark.parametrize(
    ("name", "arguments", "status"),
    [
        ("a.jpg", ["run"], 1),
        ("a.toml", ["run", "--demo", "--config"], 2),
        ("a.onnx", ["import", "--labels", "a,b", "-o", "m.efm"], 1),
        ("a.csv", ["train", "hog-svm", "-o", "m.efm"], 1),
    ],
)
def test_files_that_are_read_whole(tmp_path, monkeypatch, name, arguments, status):
    monkeypatch.chdir(tmp_path)
    assert_one_line(capped(*arguments, hollow(tmp_path / name, 3 << 30)), status, "too large")


def test_a_label_table_of_over_a_million_rows(tmp_path):
    (path := tmp_path / "a.csv").write_text("path,label\n" + "a.jpg,happy\n" * 1_100_000)
    assert_one_line(capped("classify", path), 1, "1,000,000 rows")


def test_a_folder_that_is_too_deep_or_too_full(tmp_path, monkeypatch):
    (deep := tmp_path.joinpath(*"a" * 101)).mkdir(parents=True)
    for folder in (deep, deep.parent, tmp_path):
        (folder / "a.jpg").touch()
    errors = []
    assert len(study.gather_study([str(tmp_path)], errors.append).sources) == 2
    assert "the limit is 100 folders" in str(*errors)
    monkeypatch.setattr(study, "MAX_STUDY_FILES", 1)
    assert not study.gather_study([str(tmp_path)], errors.append).sources
    assert "the limit is 1 photos and videos" in str(errors[-1])


def test_a_settings_file_without_end_and_too_many_faces():
    assert_one_line(capped("run", "--demo", "--config", "/dev/zero"), 2, "1 MiB")
    assert_one_line(capped("run", DEMO_CLIP, "--max-faces", 257), 2, "256")
