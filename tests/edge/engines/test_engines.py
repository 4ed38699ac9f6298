import json
import os
from itertools import groupby

import numpy as np
import pytest
from support import assert_one_line, cli, play

import edgefer
from edgefer.edge.device import profiles
from edgefer.edge.engines import choice


@pytest.mark.parametrize("precision", ["float", "int8"])
@pytest.mark.parametrize("engine", ["onnx", "litert"])
def test_every_engine_gives_the_same_labels(demo, engine, precision):
    recognizer = edgefer.Recognizer(precision="float")
    other = edgefer.Recognizer(engine=engine, precision=precision)
    ours, theirs = ([faces[0] for faces in play(each, demo)] for each in (recognizer, other))
    runs = [
        [label for label, _ in groupby(face.label for face in faces)] for faces in (ours, theirs)
    ]
    assert runs[0] == runs[1]
    drift = np.median(
        [np.abs(a.landmarks - b.landmarks).mean() for a, b in zip(ours, theirs, strict=True)]
    )
    assert drift < 0.1 if precision == "float" else 0.01 < drift < 1.5


@pytest.mark.parametrize(
    ("features", "precision"),
    [("sse avx2", "int8"), ("fp asimd asimddp", "int8"), ("fp asimd", "float")],
)
def test_without_a_profile_int8_is_used_where_the_processor_suits_it(
    tmp_path, monkeypatch, features, precision
):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(f"Features : {features}\n")
    monkeypatch.setattr("edgefer.edge.device.board.ROOT", tmp_path)
    assert edgefer.Recognizer(engine="onnx").engine.precision == precision


@pytest.mark.parametrize("size", [(481, 643), (250, 300), (333, 517)])
def test_litert_searches_pictures_of_any_size(faces, size):
    image = faces["happiness"][100:, 150:][: size[0], : size[1]]
    found = [
        r.finder.detector.detect(image, 540)
        for r in (edgefer.Recognizer(engine=name, precision="float") for name in ("onnx", "litert"))
    ]
    assert found[1][0].box.centre == pytest.approx(found[0][0].box.centre, abs=0.2)


@pytest.mark.parametrize(
    "failure", ["import os; os.kill(os.getpid(), 4)", "raise ImportError('no libm')"]
)
def test_litert_takes_over_from_a_broken_onnxruntime(tmp_path, failure):
    (tmp_path / "onnxruntime.py").write_text(failure)
    broken = os.environ | {"PYTHONPATH": str(tmp_path)}
    finished = cli("run", "--demo", env=broken)
    assert_one_line(finished, 0, "using LiteRT")
    assert "happiness" in finished.stdout
    findings = {
        f["topic"]: f["fix"]
        for f in json.loads(cli("doctor", "--json", "--camera", "/none", env=broken).stdout)
    }
    assert findings["onnxruntime"]
    assert not findings["LiteRT"]


def test_tuning_saves_a_winner_that_later_runs_use():
    arguments = ("bench", "--tune", "--threads", 1, "--model", "default", "--seconds", 0, "--json")
    report = json.loads(cli(*arguments).stdout)
    assert (
        len({(trial["name"], trial["precision"]) for trial in report["trials"] if trial["mean_ms"]})
        == 4
    )
    assert vars(edgefer.Recognizer().engine) == report["tuned"]
    assert report["models"][0]["precision"] == report["tuned"]["precision"]


def test_tuning_from_another_board_is_ignored(monkeypatch, caplog):
    profiles.save_tuned({"name": "litert", "precision": "int8", "threads": 2}, None)
    assert vars(edgefer.Recognizer(threads=1).engine) == {
        "name": "litert",
        "precision": "int8",
        "threads": 1,
    }
    monkeypatch.setattr(profiles.board, "board_name", lambda: "Raspberry Pi 3 Model B")
    assert edgefer.Recognizer().engine.name == "onnx"
    assert "another board" in caplog.text


def test_a_frozen_program_is_not_started_again_to_probe_onnxruntime(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(choice, "probe", lambda _: "it crashed")
    assert choice.choose_engine().name == "litert"
    monkeypatch.setattr("sys.frozen", True, raising=False)
    assert choice.choose_engine().name == "onnx"
