"""Cameras, against stand-ins."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from support import cli, records, running_cli

import edgefer
from edgefer.edge.sources import live
from edgefer.edge.sources.cameras import discovery as cameras


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(live, "STALL_S", 0.7)


def add_node(number, driver, index):
    node = cameras.VIDEO_NODES / f"video{number}"
    (node / "device").mkdir(parents=True)
    (node / "device/driver").symlink_to(f"../../drivers/{driver}")
    (node / "index").write_text(f"{index}\n")


def has_ended(log):
    return not any(Path("/proc", line.split()[0]).exists() for line in log.read_text().splitlines())


@pytest.mark.parametrize("board", ["pi4", "pi5"])
@pytest.mark.parametrize("size", [(640, 480), (320, 240), (500, 301)])
def test_pi_frames_are_unsheared_and_full_range(standin, board, size):
    log = standin("rpicam-vid", board)
    with edgefer.frames(camera=0, size=size) as camera:
        frame = list(itertools.islice(camera, 3))[-1]
    image, (width, height) = frame.image, size
    assert image.shape == (height, width, 3)
    assert (image[: height // 3, : width // 3] == 8).all()
    assert (image[: height // 3, -width // 3 :] == 245).all()
    assert np.abs(image[-height // 3 :].astype(int) - (0, 0, 255)).max() <= 2
    assert frame.timestamp.utcoffset().total_seconds() == 0
    for words in ("-t 0", "--flush", "--mode 1640:1232"):
        assert words in log.read_text()
    assert has_ended(log)


def test_the_older_program_name_works_and_leaving_the_loop_frees_the_camera(standin):
    log = standin("libcamera-vid", script="rpicam")
    for frame in edgefer.frames(camera=0):
        assert frame.source == "camera 0"
        break
    assert has_ended(log)


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted(standin):
    standin("rpicam-vid")
    with edgefer.frames(camera=0) as camera:
        first = next(camera)
        time.sleep(1.5)
        asked_s, second = time.monotonic(), next(camera)
    assert second.arrived_s - first.arrived_s > (asked_s - first.arrived_s) / 2
    assert camera.dropped == second.number - 1 > 5


@pytest.mark.parametrize("fault", ["stall", "exit"])
def test_a_failed_camera_is_restarted(standin, fault, caplog):
    log = standin("rpicam-vid", fault)
    with edgefer.frames(camera=0) as camera:
        frames = list(itertools.takewhile(lambda _: camera.reconnects < 2, camera))
    assert all((frame.image == frames[0].image).all() for frame in frames)
    assert len(log.read_text().splitlines()) >= 3
    assert "reconnecting" in caplog.text
    assert has_ended(log)


def test_a_camera_that_never_gives_a_frame(standin, monkeypatch):
    monkeypatch.setattr(live, "START_S", 2)
    log = standin("rpicam-vid", "silent")
    with pytest.raises(edgefer.SourceError, match=r"gives no frames.*Device timeout"):
        next(edgefer.frames(camera=0))
    assert has_ended(log)


@pytest.mark.parametrize(
    ("program", "behaviour", "number", "message"),
    [
        ("rpicam-vid", "busy", 0, "busy"),
        ("rpicam-vid", "absent", 0, "no camera was found"),
        ("rpicam-vid", "steady", 3, "no camera 3: 0 is Raspberry Pi camera 0"),
        ("rpicam-vid", "legacy", 0, "--list-cameras failed.*legacy camera stack"),
        ("gst-launch-1.0", "busy", 0, "busy.*restart nvargus-daemon"),
        ("gst-launch-1.0", "too-fast", 0, "lower --fps"),
        ("gst-launch-1.0", "desktop", 0, "no camera was found"),
    ],
)
def test_a_missing_or_busy_camera_is_named(standin, program, behaviour, number, message):
    standin(program, behaviour)
    with pytest.raises(edgefer.SourceError, match=message):
        next(edgefer.frames(camera=number))


@pytest.mark.parametrize("size", [(640, 480), (640, 360)])
def test_jetson_frames_are_clean_and_unstretched(standin, size):
    log = standin("gst-launch-1.0")
    with edgefer.frames(camera=0, size=size) as camera:
        image = list(itertools.islice(camera, 3))[-1].image
    assert image[0, 0].tolist() == [10, 20, 30]
    assert cv2.boundingRect(image[..., 0] // 255) == (270, size[1] // 2 - 50, 100, 100)
    assert has_ended(log)


def test_cameras_are_listed_csi_first_without_codec_nodes(standin):
    standin("rpicam-vid")
    nodes = [(0, "unicam", 0), (10, "bcm2835-codec", 0), (92, "uvcvideo", 0), (93, "uvcvideo", 1)]
    for node in nodes:
        add_node(*node)
    found = list(map(str, cameras.list_cameras()))
    assert found == ["Raspberry Pi camera 0 (imx219)", "USB camera /dev/video92"]


@pytest.mark.parametrize("delivers", [True, False])
def test_a_usb_camera_counts_as_open_only_after_a_frame(monkeypatch, tmp_path, delivers):
    asked = {}

    class Capture:
        set = staticmethod(asked.__setitem__)

        def __init__(self, *_): ...
        def isOpened(self):
            return True

        def read(self):
            time.sleep(0.01)
            return delivers, np.zeros((240, 320, 3), np.uint8)

        def release(self):
            asked["released"] = True

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    (tmp_path / "video0").touch()
    with edgefer.frames(camera=str(tmp_path / "video0"), size=(320, 240), rotate=90) as camera:
        if delivers:
            assert next(camera).image.shape == (320, 240, 3)
        else:
            with pytest.raises(edgefer.SourceError, match="gives no frames"):
                next(camera)
    assert (asked[cv2.CAP_PROP_FRAME_WIDTH], asked["released"]) == (320, True)


def test_run_names_the_face_before_a_pi_camera(standin):
    standin("rpicam-vid", "demo")
    finished = cli("run", "--camera", 0, "--frames", 45, "--jsonl", "-")
    lines = records(finished.stdout)
    assert (finished.returncode, len(lines)) == (0, 45)
    assert {"neutral", "happiness"} <= {line["faces"][0]["label"] for line in lines}
    assert lines[0]["timestamp"].endswith("Z")


@pytest.mark.parametrize(
    ("program", "asked"), [("rpicam-vid", "--framerate 10 "), ("gst-launch-1.0", "framerate=10/1")]
)
def test_a_low_rate_is_reached_by_skipping_frames(standin, program, asked):
    log = standin(program)
    with edgefer.frames(camera=0, fps=2) as camera:
        first, second = itertools.islice(camera, 2)
    assert asked in log.read_text()
    assert second.time_s - first.time_s > 0.3


def test_a_pi_frame_in_grey_is_its_luma(standin):
    standin("rpicam-vid")
    with edgefer.frames(camera=0, rotate=90) as camera:
        frame = next(camera)
    assert frame.size == (480, 640)
    assert set(np.unique(frame.grey)) == {8, 76, 245}


def test_gstreamer_gets_one_signal_and_time_for_its_teardown(standin):
    log = standin("gst-launch-1.0", "slow-teardown")
    with running_cli("run", "--camera", 0, "--jsonl", "-", start_new_session=True) as run:
        assert run.stdout.readline()
        assert os.getpgid(int(log.read_text().split()[0])) != run.pid
        os.killpg(run.pid, signal.SIGINT)  # This is what Ctrl-C does.
        run.communicate(timeout=60)
    assert run.returncode == 0
    assert log.with_suffix(".released").exists()


@pytest.mark.parametrize(("display", "seen"), [("localhost:10.0", "None"), (":0", ":0")])
def test_argus_gets_no_forwarded_display(standin, monkeypatch, display, seen):
    log = standin("gst-launch-1.0")
    monkeypatch.setenv("DISPLAY", display)
    with edgefer.frames(camera=0) as camera:
        next(camera)
    assert f"DISPLAY={seen} " in log.read_text()


def test_a_broken_rpicam_does_not_hide_a_usb_camera(standin, caplog):
    standin("rpicam-vid", "legacy")
    add_node(0, "uvcvideo", 0)
    assert list(map(str, cameras.list_cameras())) == ["USB camera /dev/video0"]
    assert "legacy camera stack" in caplog.text


def test_empty_frames_of_a_usb_camera_are_passed_over(monkeypatch, tmp_path):
    reads = itertools.count()

    def read():
        time.sleep(0.002)
        turn = next(reads) % 3
        if turn == 0:
            raise cv2.error("!buf.empty() in function 'imdecode_'")
        return (False, None) if turn == 1 else (True, np.zeros((24, 32, 3), np.uint8))

    monkeypatch.setattr(live, "STALL_S", 30)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: Mock(read=read))
    (tmp_path / "video0").touch()
    with edgefer.frames(camera=str(tmp_path / "video0")) as camera:
        assert len(list(itertools.islice(camera, 5))) == 5
    assert camera.reconnects == 0


def test_a_camera_does_not_load_pyav(standin):
    standin("rpicam-vid")
    script = "import sys, edgefer; next(edgefer.frames(camera=0)); sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
