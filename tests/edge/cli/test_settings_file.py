import pytest
from support import ROOT, assert_one_line, cli, records

from edgefer.edge.cli.commands.bench import bench
from edgefer.edge.cli.commands.classify import classify
from edgefer.edge.cli.commands.enroll import enroll
from edgefer.edge.cli.commands.record import record
from edgefer.edge.cli.commands.run import run
from edgefer.edge.cli.settings import config_option


def test_flags_beat_the_file_and_the_file_beats_the_profile(standin, tmp_path, monkeypatch):
    log = standin("rpicam-vid", "demo")
    monkeypatch.setenv("EDGEFER_BOARD", "pi-zero-2w")
    config = tmp_path / ".config/edgefer/config.toml"
    config.parent.mkdir(parents=True)
    lines = [
        "camera = 0",
        'Size = "384x288"',
        "frames = 1",
        "landmarks = true",
        'jsonl = "a.jsonl"',
    ]
    config.write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert (
        cli("run").returncode
        == cli("run", "--fps", 25, "--size", "512x384", "--no-landmarks").returncode
        == 0
    )
    first, second = log.read_text().splitlines()
    assert "--width 384 --height 288 --framerate 15" in first
    assert "--width 512 --height 384 --framerate 25" in second
    sources = [line["source"] for line in records(config.with_name("a.jsonl").read_text())]
    assert sources == ["camera 0", "camera 0"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("treads = 2", "treads; did you mean threads?"),
        ("threads = 0", "threads"),
        ("threads = 1.5", "threads"),
        ("threads = true", "threads"),
        ("rotate = 45", "rotate"),
        ("size = [640, 480]", "size"),
        ('flip = "sideways"', "flip"),
        ('model = "defualt"', "model"),
        ('mqtt = "mqqt://a"', "mqtt"),
        ('preview-token = "abc"', "preview-token"),
        ("engine = onnx", "line 1"),
        ("[camera]\nfps = 3", "[camera]"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "kit.toml").write_text(content)
    assert_one_line(cli("run", "--demo", "--config", tmp_path / "kit.toml"), 2, "kit.toml", cause)


CAMERA_KEYS = """
    rotate = 180
    max-mb = 20
    max-faces = 1
    cropped = true
    aspect = "2:1"
    events = "-"
    mqtt = "mqtt://127.0.0.1"
    threads = 3
"""


def options_of(command, *arguments):
    """What a command would be called with, once the settings file has been applied."""
    probe = config_option(camera_only=command is record)(lambda **given: given)
    with command.make_context(command.name, list(map(str, arguments))) as context:
        return probe(**context.params)


@pytest.mark.parametrize(
    ("own_source", "command", "arguments", "applies"),
    [
        ("camera = 0", run, [], True),
        ("camera = 0", run, ["--camera", 0], True),
        ("camera = 0", run, ["--camera", 1], False),
        ("camera = 0", run, ["--demo"], False),
        ("camera = 0", run, ["a.jpg"], False),
        ("camera = 0", run, ["a.jpg", "--config", "edgefer/config.toml"], False),
        ("camera = 0", run, ["rtsp://127.0.0.1/1"], False),
        ("camera = 0", classify, ["a.mp4"], False),
        ("camera = 0", enroll, ["faces", "-o", "a.efm"], False),
        ("camera = 0", bench, ["a.mp4"], False),
        ("camera = 0", bench, ["--camera", 0], True),
        ("camera = 1", record, ["data", "--label", "a", "--subject", "b"], True),
        ("source = 'rtsp://127.0.0.1/1'", record, ["d", "--label", "a", "--subject", "b"], False),
        ("source = 'a.mp4'", classify, ["./edgefer/a.mp4"], True),
        ("source = 'a.mp4'", run, ["edgefer/a.mp4", "b.mp4"], False),
        ("demo = true", run, ["--demo"], True),
        ("", run, ["--camera", 1], True),
        ("", run, ["rtsp://127.0.0.1/1"], True),
        ("", run, ["a.jpg"], False),
        ("", run, ["a.jpg", "--config", "edgefer/config.toml"], True),
    ],
)
def test_a_cameras_settings_belong_to_that_camera(
    tmp_path, monkeypatch, own_source, command, arguments, applies
):
    (folder := tmp_path / ".config/edgefer").mkdir(parents=True)
    (folder / "config.toml").write_text(own_source + CAMERA_KEYS)
    monkeypatch.chdir(folder.parent)
    given = options_of(command, *arguments)
    own = {"rotate": 180, "max_mb": 20, "keep": 5, "max_faces": 1, "cropped": True, "aspect": 2}
    own |= {"events": "-", "mqtt": "mqtt://127.0.0.1"}
    taken = {given[key] == own[key] for key in own.keys() & given.keys()}
    assert taken == {applies}
    assert given.get("threads", 3) == 3


def test_only_keys_that_the_file_holds_are_said_not_to_apply(tmp_path, caplog):
    (config := tmp_path / "a.toml").write_text("camera = 0\nmax-mb = 20\nrotate = 180")
    with caplog.at_level("INFO", "edgefer"):
        options_of(run, "--demo", "--config", config)
    assert caplog.messages[0].endswith("do not apply: max-mb, rotate")


def test_the_shipped_settings_keep_five_segments_and_flags_alone_delete_nothing(tmp_path):
    shipped = ROOT / "firmware_configs/systemd/config.toml"
    given = options_of(run, "--config", shipped)
    assert (given["camera"], given["max_mb"], given["keep"]) == ("0", 20, 5)
    assert given["keep_videos"] is None
    assert options_of(run, "--config", shipped, "--keep", "all")["keep"] is None
    assert options_of(run, "--demo", "--max-mb", 20)["keep"] is None
