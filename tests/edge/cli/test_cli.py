import csv
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from support import (
    DEMO_CLIP,
    EDGEFER,
    ROOT,
    assert_one_line,
    cli,
    empty,
    needs,
    records,
    start_cli,
    wait_until,
    write_photo,
    write_video,
)

import edgefer
from edgefer.edge.artifact import artifact_path


def test_all_outputs_hold_every_frame(faces, tmp_path):
    frames = [faces["happiness"]] * 5 + [empty()] * 5 + [faces["happiness"]] * 5
    clip, table, video = (
        write_video(tmp_path / "a.avi", frames),
        tmp_path / "a.csv",
        tmp_path / "b.mp4",
    )
    finished = cli("run", clip, "--jsonl", "-", "--csv", table, "--save", video, "--landmarks")
    lines, rows = records(finished.stdout), list(csv.DictReader(table.read_text().splitlines()))
    assert (finished.returncode, finished.stderr) == (0, "")
    assert [line["frame"] for line in lines] == list(range(15))
    assert list(lines[1]) == ["source", "frame", "time_s", "latency_ms", "faces"]
    (face,) = lines[0]["faces"]
    assert list(face) == ["id", "box", "label", "confidence", "scores", "landmarks", "signals"]
    assert sum(face["scores"].values()) == pytest.approx(1, abs=1e-9)
    assert [row["label"] for row in rows] == ["happiness"] * 5 + [""] * 5 + ["happiness"] * 5
    assert [float(rows[0]["x67"]), float(rows[0]["y67"])] == face["landmarks"][67]
    saved = [frame.image.astype(int) for frame in edgefer.frames(video)]
    is_green = [(image[..., 1] - image[..., 2] > 80).any() for image in saved]
    assert is_green == [bool(line["faces"]) for line in lines]


def test_without_options_changes_are_printed():
    lines = cli("run", "--demo", "--frames", 50).stdout.splitlines()
    assert [line.split()[-2] for line in lines] == ["neutral", "happiness"]


def test_a_terminal_shows_bars_rate_and_progress():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    child = start_cli(
        "run", "--demo", "--frames", 15, stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            screen += chunk
    assert child.wait() == 0
    for text in ("━", "surprise", "fps", "ms a frame", "15/240"):
        assert text in screen.decode()


def test_one_bad_photo_is_reported_and_the_rest_are_unrelated(faces, tmp_path):
    write_photo(tmp_path / "1.png", faces["happiness"])
    whole = write_photo(tmp_path / "3.png", faces["surprise"])
    (tmp_path / "2.png").write_bytes(whole.read_bytes()[:3000])
    finished = cli("run", tmp_path, "--jsonl", "-")
    assert_one_line(finished, 1, "2.png")
    assert [line["faces"][0]["label"] for line in records(finished.stdout)] == [
        "happiness",
        "surprise",
    ]


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(faces, tmp_path):
    write_photo(tmp_path / "=1+1\x1b[31m.png", faces["neutral"])
    table = cli("run", "=1+1\x1b[31m.png", "--csv", "-", cwd=tmp_path).stdout
    assert table.splitlines()[1].startswith("'=1+1")
    assert cli("run", ".", cwd=tmp_path).stdout.startswith("=1+1\\x1b[31m.png  face 1 neutral")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["run"], 2, "--camera"),
        (["run", "--demo", "--size", "big"], 2, "640x480"),
        (["run", "--demo", "--fps", "nan"], 2, "fps"),
        (["run", "--demo", "--aspect", "wide"], 2, "16:9"),
        (["run", "--demo", "--max-mb", "nan"], 2, "--max-mb"),
        (["run", "--demo", "--cropped"], 2, "photos"),
        (["run", "--demo", "--save", "a.gif"], 2, ".mp4"),
        (["run", "--demo", "--jsonl", "-", "--csv", "-"], 2, "--jsonl"),
        (["run", "--csv", "a.mp4", "b.mp4"], 2, "name missing"),
        (["run", "--demo", "--events", "/dev/full"], 1, "No space left"),
        (["classify", DEMO_CLIP, "--cropped"], 2, "photos"),
        (["run", "gone.mp4"], 1, "gone.mp4"),
        (["run", "--camera", "/dev/video99"], 1, "/dev/video99"),
        (["run", "--demo", "--model", "gone.efm"], 1, "gone.efm"),
        (["run", "--demo", "--model", DEMO_CLIP], 1, "no .efm file"),
        (["run", "--demo", "--jsonl", "no/folder"], 1, "cannot write no/folder"),
        (["run", "--demo", "--save", "no/folder.mp4"], 1, "cannot write no/folder.mp4"),
        (["run", "--demo", "--csv", "/dev/full"], 1, "No space left"),
        (["classify", "."], 1, "no photos"),
        (["bench", "--model", "gone.efm"], 1, "gone.efm"),
    ],
)
def test_failures_get_one_line(tmp_path, arguments, status, cause):
    finished = cli(*arguments, cwd=tmp_path)
    assert_one_line(finished, status, cause)
    assert not finished.stdout


def test_no_output_overwrites_an_input(faces, tmp_path):
    clip = shutil.copy(DEMO_CLIP, tmp_path / "clip.mp4")
    model = shutil.copy(artifact_path("geometry"), tmp_path / "model.efm")
    photo = write_photo(tmp_path / "photos/a.png", faces["neutral"])
    (tmp_path / "link.mp4").hardlink_to(clip)
    before = [path.read_bytes() for path in (clip, model, photo)]
    for arguments in (
        [clip, "--save", tmp_path / "link.mp4"],
        [clip, "--model", model, "--csv", model],
        [photo.parent, "--jsonl", photo],
    ):
        assert_one_line(cli("run", *arguments), 2, "would overwrite")
    assert [path.read_bytes() for path in (clip, model, photo)] == before


def test_a_failed_start_leaves_earlier_results_alone(tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier\n")
    assert cli("run", "gone.mp4", "--jsonl", tmp_path / "out.jsonl").returncode == 1
    assert (
        cli("run", "--demo", "--jsonl", "out.jsonl", "--csv", "no/a.csv", cwd=tmp_path).returncode
        == 1
    )
    assert (tmp_path / "out.jsonl").read_text() == "earlier\n"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("live", [False, True])
def test_a_signal_leaves_every_output_whole(standin, tmp_path, signal_number, live):
    standin("rpicam-vid", "demo")
    lines, table, video = tmp_path / "a.jsonl", tmp_path / "a.csv", tmp_path / "a.mp4"
    source = ["--camera", 0] if live else [DEMO_CLIP] * 100
    child = start_cli("run", *source, "--jsonl", lines, "--csv", table, "--save", video)
    wait_until(lambda: lines.exists() and lines.stat().st_size > 5000)
    child.send_signal(signal_number)
    assert "Traceback" not in child.communicate(timeout=20)[1]
    assert child.returncode == (0 if live else 128 + signal_number)
    count, saved = len(records(lines.read_text())), len(list(edgefer.frames(video)))
    assert len(table.read_text().splitlines()) == count + 1
    assert saved > 0 if live else saved == count


@pytest.mark.parametrize(("option", "name"), [("--jsonl", "out.jsonl"), ("--save", "out.mp4")])
def test_a_full_disk_is_named_and_leaves_whole_lines(tmp_path, option, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    finished = cli("run", "--demo", option, tmp_path / name, preexec_fn=limit)
    assert_one_line(finished, 1, name)
    if option == "--jsonl":
        assert len(records((tmp_path / name).read_text())) > 10


def test_a_closed_pipe_ends_the_run_quietly():
    child = start_cli("run", *[DEMO_CLIP] * 100, "--jsonl", "-")
    assert json.loads(child.stdout.readline())["frame"] == 0
    child.stdout.close()
    assert (child.wait(20), child.stderr.read()) == (0, "")


def test_classify_takes_videos_and_frame_folders_and_goes_on_after_a_bad_clip(demo, tmp_path):
    for number, frame in enumerate(demo[75:100]):
        write_photo(tmp_path / f"frames/{number}.jpg", frame)
    clip = write_video(tmp_path / "smile.mp4", demo[:40])
    finished = cli(
        "classify", clip, "gone.mp4", tmp_path / "frames", "--model", "geometry", "--json"
    )
    assert_one_line(finished, 1, "gone.mp4")
    lines = records(finished.stdout)
    assert [(line["label"], line["frames"]) for line in lines] == [
        ("happiness", 40),
        ("surprise", 25),
    ]
    assert list(lines[0])[:6] == ["source", "label", "scores", "frames", "latency_ms", "signals"]


def test_aspect_gives_a_squeezed_picture_its_shape_back(faces, tmp_path):
    photo = write_photo(tmp_path / "a.png", faces["happiness"][:, ::3].copy())
    (line,) = records(cli("run", photo, "--aspect", "4:3", "--jsonl", "-").stdout)
    assert line["faces"][0]["box"][0] > 640 / 3
    (clip,) = records(cli("classify", photo, "--aspect", "4:3", "--json").stdout)
    assert (clip["source"], clip["label"]) == (str(photo), "happiness")
    assert clip["scores"] == pytest.approx(line["faces"][0]["scores"], abs=0.1)


def test_info():
    assert "commercial" in cli("info", "default").stdout
    facts = json.loads(cli("info", "geometry", "--json").stdout)
    assert list(facts["card"]["per_class_recall"]) == facts["labels"]


def test_bench():
    report = json.loads(cli("bench", "--json", "--seconds", 0).stdout)
    assert [timing["model"] for timing in report["models"]] == ["default", "geometry"]
    for timing in report["models"]:
        assert (
            0 < timing["frame_ms"]["p50"] <= timing["frame_ms"]["p95"] <= timing["frame_ms"]["p99"]
        )
        assert 0 < timing["decision_ms"]["p50"] < timing["total_ms"]["p50"]
        assert set(timing["stages"]) == {"detect", "landmarks", "describe", "decide"}
        assert (timing["size"], timing["faces_per_frame"]) == ([640, 480], 1)
    assert "last frame to decision" in cli("bench", "--model", "default", "--seconds", 0).stdout


@needs("strace")
def test_nothing_connects_and_nothing_is_left_at_home(tmp_path):
    (home := tmp_path / "home").mkdir()
    environment = {"HOME": str(home), "XDG_CACHE_HOME": str(tmp_path)}
    trace = ["strace", "-f", "-e", "trace=%network,execve", "-o", tmp_path / "trace"]
    subprocess.run([*trace, *EDGEFER, "run", "--demo"], env=environment, check=True)
    assert "execve" in (tmp_path / "trace").read_text()
    assert "AF_INET" not in (tmp_path / "trace").read_text()
    assert not list(home.iterdir())


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not bind root, but a file in a folder's place does.
    (tmp_path / "src/edgefer/kernels/__pycache__").touch()
    environment = {"HOME": os.devnull, "PYTHONPATH": str(tmp_path / "src")}
    finished = cli("classify", DEMO_CLIP, "--model", "geometry", env=environment)
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["run", "--demo"], {"numba", "onnx", "sklearn", "torch", "paho", "ai_edge_litert"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(arguments, unwanted):
    script = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules));"
    command = [sys.executable, "-c", script + "runpy.run_module('edgefer', None, '__main__')"]
    loaded = set(subprocess.check_output([*command, *arguments], text=True).split())
    assert "click" in loaded
    assert not unwanted & loaded
