import json

from support import cli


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
