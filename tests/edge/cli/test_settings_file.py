import pytest
from support import DEMO_CLIP, assert_one_line, cli, records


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
    assert cli("run", DEMO_CLIP).returncode == 0 == len(log.read_text().splitlines()) - 2
    sources = [line["source"] for line in records(config.with_name("a.jsonl").read_text())]
    assert sources == ["camera 0", "camera 0", str(DEMO_CLIP)]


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
