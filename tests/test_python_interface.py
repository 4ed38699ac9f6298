"""What docs/python.md promises. Its examples are run as they stand there."""

import array
import contextlib
import csv
import io
import pickle
import re
import runpy
import subprocess
import sys
import urllib.request
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import cv2
import numpy as np
import pytest
from PIL import Image
from servers import MOSQUITTO, Mosquitto, listening
from support import DEMO_CLIP, ROOT, needs, records, wait_until, write_photo, write_video

import edgefer
from edgefer._pyinstaller import hook_folders
from edgefer.edge.models.loading import RECOGNIZERS


def example(heading):
    page = (ROOT / "docs/python.md").read_text()
    return re.search(rf"# {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_first_example(faces, capsys):
    write_video(Path("clip.mp4"), [faces["happiness"]] * 2)
    write_photo(Path("group.jpg"), faces["neutral"])
    exec(example("Python"), {})
    first_words = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert first_words == ["happiness", "happiness", "arrived", "left"]


def test_the_picamera2_example_reaches_the_preview_and_a_file(faces, monkeypatch, caplog):
    pages = []

    def capture():
        yield from [faces["happiness"]] * 3
        with urllib.request.urlopen(caplog.messages[0].split()[-1]) as answer:
            pages.append(answer.status)
        raise KeyboardInterrupt

    library = MagicMock()
    camera = SimpleNamespace(capture_array=capture().__next__, start=lambda: None)
    camera.configure = camera.create_video_configuration = lambda settings: settings
    library.Picamera2 = lambda: contextlib.nullcontext(camera)
    monkeypatch.setitem(sys.modules, "picamera2", library)
    on_a_free_port = example("picamera2").replace("=True", "=True, preview_address='0'")
    with pytest.raises(KeyboardInterrupt):
        exec(on_a_free_port, {})
    lines = records(Path("faces.jsonl").read_text())
    assert [line["faces"][0]["label"] for line in lines] == ["happiness"] * 3
    assert all(line["timestamp"] and line["time_s"] >= line["frame"] / 31 for line in lines)
    assert pages == [200]


@needs(MOSQUITTO)
def test_the_ros_example_reaches_mqtt_and_a_file(faces, monkeypatch, tmp_path):
    bgr = faces["happiness"]
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    yuyv = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_YUYV)
    messages = []
    pictures = {"mono8": grey, "bgr8": bgr, "rgb8": bgr[..., ::-1], "yuv422_yuy2": yuyv}
    for name, pixels in pictures.items():
        rows = np.pad(pixels.reshape(480, -1), [(0, 0), (0, 8)])
        size = {"height": 480, "width": 640, "step": rows.shape[1]}
        messages.append(
            SimpleNamespace(encoding=name, data=array.array("B", rows.tobytes()), **size)
        )
    ros = MagicMock()
    ros.ok = lambda: bool(messages)
    ros.spin_once = lambda node, **_: node.create_subscription.call_args.args[2](messages.pop())
    for module in ("rclpy", "rclpy.qos", "sensor_msgs", "sensor_msgs.msg"):
        monkeypatch.setitem(sys.modules, module, ros)
    with Mosquitto(tmp_path, "allow_anonymous true") as broker, listening(broker.port) as heard:
        exec(example("ROS 2").replace("localhost", f"127.0.0.1:{broker.port}"), {})
        wait_until(lambda: len(heard["edgefer/robot/events"]) == 2)
    rows = list(csv.DictReader(Path("faces.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["happiness"] * 4


def test_the_process_pool_example(faces):
    for label in ("happiness", "surprise"):
        write_video(Path(f"clips/{label}.mp4"), [faces[label]] * 2)
    Path("app.py").write_text(example("A process pool").replace("Executor()", "Executor(2)"))
    printed = subprocess.check_output([sys.executable, "app.py"], text=True, timeout=240)
    assert printed == "clips/happiness.mp4 happiness\nclips/surprise.mp4 surprise\n"


def test_a_pickled_recognizer_keeps_its_settings_and_forgets_its_faces(demo):
    recognizer = edgefer.Recognizer(actions=True, raw=True, max_faces=3)
    seen = [recognizer.process(frame, n / 30) for n, frame in enumerate(demo[25:30])]
    copy = pickle.loads(pickle.dumps(recognizer))
    assert (copy.options, copy.made_by) == (recognizer.options, recognizer.made_by)
    assert [copy.process(frame, n / 30) for n, frame in enumerate(demo[25:30])] == seen


@pytest.mark.parametrize("model", ["default", "geometry"])
def test_raw_scores_are_those_of_each_frame_alone(model, faces, monkeypatch):
    recognizer = edgefer.Recognizer(model, raw=True)
    own_scores = []
    score_photo = recognizer.model.score_photo
    monkeypatch.setattr(
        recognizer.model,
        "score_photo",
        lambda features: own_scores.append(score_photo(features)) or own_scores[-1],
    )
    for number, shown in enumerate(["neutral"] * 5 + ["happiness"] * 2):
        (face,) = recognizer.process(faces[shown], number / 30).faces
        assert list(face.scores.values()) == own_scores[number].tolist()
        assert face.label == max(face.scores, key=face.scores.get)


def test_events_of_plain_arrays(recognizer, faces):
    events = list(edgefer.events([faces["happiness"]] * 3, recognizer))
    assert [(event.kind, event.frame) for event in events] == [("arrived", 0), ("left", 2)]


def test_every_form_of_a_photo_gives_the_same_faces(recognizer, faces):
    path = write_photo(Path("a.png"), faces["surprise"])
    wanted = recognizer.process_photo(faces["surprise"]).faces
    assert len(wanted) == 1
    with path.open("rb") as file, Image.open(path) as picture:
        for photo in (path, path.read_bytes(), io.BytesIO(path.read_bytes()), file, picture):
            assert recognizer.process_photo(photo).faces == wanted
    with pytest.raises(edgefer.UsageError, match=r"array \* 255"):
        recognizer.process_photo(faces["surprise"] / 255)


def test_opening_a_video_gives_no_warning(demo):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with edgefer.frames(DEMO_CLIP) as frames:
            assert next(frames).size == (640, 480)


def test_the_pyinstaller_hook_lists_the_models_and_what_is_imported_by_name():
    hook = runpy.run_path(Path(hook_folders()[0], "hook-edgefer.py"))
    placed = {f"{folder}/{Path(file).name}" for file, folder in hook["datas"]}
    assert {f"edgefer/edge/assets/{name}.efm" for name in ("default", "detector")} <= placed
    assert any(re.fullmatch(r"edgefer/firmware_configs/.*\.toml", name) for name in placed)
    by_name = [*edgefer._HOMES.values(), "engines.onnx"]
    by_name += [f"models.{place.partition(':')[0]}" for place in RECOGNIZERS.values()]
    assert {f"edgefer.edge.{name}" for name in by_name} <= set(hook["hiddenimports"])
    assert "edgefer.edge.cli.main" not in hook["hiddenimports"]
