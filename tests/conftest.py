import os
import shutil
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The tests already run on every core, and PyTorch's threads would only wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"

import made_data
import pytest
from support import DEMO_CLIP, STANDINS

import edgefer


@pytest.fixture(scope="session")
def demo():
    return [frame.image for frame in edgefer.frames(DEMO_CLIP)]


@pytest.fixture(scope="session")
def faces(demo):
    """A frame of the demo face holding each expression."""
    places = {"neutral": 10, "happiness": 40, "surprise": 100, "anger": 160, "sadness": 190}
    return {label: demo[place] for label, place in places.items()}


@pytest.fixture(scope="session")
def _recognizers():
    return {model: edgefer.Recognizer(model) for model in ("default", "geometry")}


@pytest.fixture
def recognizer(_recognizers):
    _recognizers["default"].reset()
    return _recognizers["default"]


@pytest.fixture(params=["default", "geometry"])
def each_recognizer(_recognizers, request):
    _recognizers[request.param].reset()
    return _recognizers[request.param]


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test reads the developer's settings or fills their cache."""
    home = str(tmp_path_factory.mktemp("home"))
    os.environ.update(XDG_CACHE_HOME=home, XDG_CONFIG_HOME=home, EDGEFER_BOARD="generic")


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))


@pytest.fixture
def standin(tmp_path, monkeypatch):
    """Put a stand-in for a capture program on PATH; returns the file that logs its calls."""

    def install(program, behaviour="steady", script=None):
        folder, log = tmp_path / "bin", tmp_path / "calls.log"
        folder.mkdir(exist_ok=True)
        source = (STANDINS / f"{script or program.split('-')[0]}.py").read_text()
        (folder / program).write_text(f"#!{sys.executable}\n{source}")
        (folder / program).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.setenv("STANDIN_BEHAVIOUR", behaviour)
        monkeypatch.setenv("STANDIN_LOG", str(log))
        monkeypatch.setenv("STANDIN_CLIP", str(DEMO_CLIP))
        return log

    monkeypatch.setattr(
        "edgefer.edge.sources.cameras.discovery.VIDEO_NODES", tmp_path / "video4linux"
    )
    return install


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def shapes(_recognizers, faces):
    return made_data.shapes_of(_recognizers["default"], faces)


@pytest.fixture(scope="session")
def ckplus(tmp_path_factory, shapes):
    return made_data.write_ckplus(tmp_path_factory.mktemp("ckplus"), shapes)


@pytest.fixture(scope="session")
def clips(tmp_path_factory, demo):
    return made_data.write_clips(tmp_path_factory.mktemp("clips"), demo)


@pytest.fixture(scope="session")
def photos(tmp_path_factory, faces):
    shown = {label: faces[label] for label in ("anger", "happiness", "surprise")}
    return made_data.write_photos(tmp_path_factory.mktemp("photos"), shown)
