import json
import os

import pytest
from support import assert_one_line, cli

from edgefer.edge.tools.bench import benchmark, memory
from edgefer.edge.tools.bench.skeletons import skeletons


def test_bench_measures_a_camera_from_arrival(standin):
    standin("rpicam-vid", "demo")
    arguments = (
        "bench",
        "--camera",
        0,
        "--fps",
        200,
        "--model",
        "default",
        "--seconds",
        0,
        "--json",
    )
    (timing,) = json.loads(cli(*arguments).stdout)["models"]
    assert timing["arrival_ms"]["p50"] > timing["frame_ms"]["p50"]
    assert list(timing["after"]) == ["temperature_c", "throttling"]


def test_a_recipe_is_timed_by_name_without_any_training_library(tmp_path, monkeypatch):
    for name in ("torch", "onnx", "sklearn", "matplotlib", "timm"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    models = ("--model", "fusion", "--model", "cnn:variant=paper")
    finished = cli("bench", *models, "--seconds", 0, "--fps", 1000, "--json")
    fusion, cnn = json.loads(finished.stdout)["models"]
    assert (fusion["recipe"], fusion["variant"], fusion["sequence_frames"]) == (
        "fusion",
        "default",
        16,
    )
    assert (cnn["recipe"], cnn["variant"], cnn["untrained"]) == ("cnn", "paper", True)
    assert fusion["bytes"] > 1e6
    assert cnn["keeps_up"] == (cnn["mean_frame_ms"] <= 1)


def test_an_unknown_name_lists_the_recipes():
    assert_one_line(cli("bench", "--model", "fusoin"), 1, "no model fusoin", "hog-svm")


@pytest.mark.parametrize("is_named", [False, True])
def test_what_does_not_fit_is_skipped_by_name(monkeypatch, is_named):
    timing = {"faces_per_frame": 1, "mean_frame_ms": 40}
    monkeypatch.setattr(benchmark, "call_in_child", lambda *_, **__: dict(timing))
    monkeypatch.setattr(memory, "available_memory_mb", lambda: 400)
    large = "fusion:variant=paper"
    failures = []
    report = benchmark.run_benchmark(
        [large] * is_named, every_recipe=True, on_failure=failures.append
    )
    reasons = {entry["model"]: entry["reason"] for entry in report["skipped"]}
    timed = {entry["model"]: entry["keeps_up"] for entry in report["models"]}
    assert "400 MB are free" in reasons[large]
    assert timed["fusion"] is False
    assert {*timed, *reasons} >= {skeleton.name for skeleton in skeletons()}
    assert len(failures) == is_named
