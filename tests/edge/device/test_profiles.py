import pytest
from fake_board import pretend

import edgefer
from edgefer.edge.device import profiles


@pytest.mark.parametrize(
    ("model", "profile", "precision", "fps"),
    [
        ("Raspberry Pi Zero 2 W Rev 1.0", "pi-zero-2w", "float", 15),
        ("Raspberry Pi 3 Model B Plus Rev 1.3", "pi-3", "float", 20),
        ("Raspberry Pi 400 Rev 1.0", "pi-4", "float", 30),
        ("Raspberry Pi 5 Model B Rev 1.0", "pi-5", "int8", 30),
        (
            "NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super",
            "jetson-orin-nano",
            "int8",
            30,
        ),
        ("NVIDIA Jetson Nano Developer Kit", "generic", "float", 30),
    ],
)
def test_the_board_chooses_engine_and_camera_mode(
    monkeypatch, tmp_path, standin, model, profile, precision, fps
):
    log = standin("rpicam-vid")
    pretend(monkeypatch, tmp_path, **{"proc/device-tree/model": f"{model}\0"})
    assert profiles.board_profile().name == profile
    assert edgefer.Recognizer().engine.precision == precision
    with edgefer.frames(camera=0) as camera:
        assert next(camera).image.shape[1] == 640
    assert f"--framerate {fps} " in log.read_text()
