"""Result files that last for months."""

import shutil
from types import SimpleNamespace

import pytest
from support import assert_one_line, cli, records

import edgefer
from edgefer.edge.outputs import lines
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.storage import Retention
from edgefer.edge.tools.run.settings import OutputSettings


@pytest.fixture(autouse=True)
def _check_before_each_line(monkeypatch):
    monkeypatch.setattr(lines, "CHECK_EVERY_S", 0)


def write(path, *texts, header="", **retention):
    file = LineFile(str(path), Retention(**retention), header=header)
    for text in texts:
        file.write(text)
    file.close()


def test_files_rotate_with_whole_lines_and_their_header(tmp_path):
    cli(
        "run",
        "--demo",
        "--jsonl",
        "a.jsonl",
        "--csv",
        "a.csv",
        "--max-mb",
        0.005,
        "--keep",
        2,
        cwd=tmp_path,
    )
    files = sorted(tmp_path.glob("a.jsonl*"), reverse=True)
    assert [path.name for path in files] == ["a.jsonl.2", "a.jsonl.1", "a.jsonl"]
    numbers = [line["frame"] for path in files for line in records(path.read_text())]
    assert numbers == list(range(numbers[0], 240))
    assert [path.read_text()[:13] for path in tmp_path.glob("a.csv*")] == ["source,frame,"] * 3
    assert max(path.stat().st_size for path in tmp_path.glob("a.*")) <= 5000


def test_a_restarted_camera_keeps_what_it_recorded(standin, tmp_path):
    standin("rpicam-vid", "demo")
    options = ("run", "--camera", 0, "--frames", 3, "--csv", "a.csv", "--save", "a.mp4")
    cli(*options, cwd=tmp_path)
    with (tmp_path / "a.csv").open("a") as table:
        table.write("cut by a power fail")
    cli(*options, cwd=tmp_path)
    starts = [line[:3] for line in (tmp_path / "a.csv").read_text().splitlines()]
    assert starts == ["sou", *["cam"] * 3, "cut", *["cam"] * 3]
    assert {path.name for path in tmp_path.glob("*.mp4")} == {"a.mp4", "a-2.mp4"}


def test_a_table_with_other_columns_stays_and_restarts_share_the_next_file(tmp_path):
    (table := tmp_path / "a.csv").write_text("old\n1\n")
    for row in ("2\n", "3\n"):
        write(table, row, header="new\n", append=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.csv": "old\n1\n",
        "a-2.csv": "new\n2\n3\n",
    }


def test_a_second_writer_is_refused_before_it_replaces_anything(tmp_path):
    live, other = tmp_path / "live.csv", tmp_path / "other.jsonl"
    other.write_text("earlier\n")
    first = LineFile(str(live))
    first.write("one\n")
    assert_one_line(cli("run", "--demo", "--jsonl", other, "--csv", live), 1, "another run")
    with pytest.raises(edgefer.OutputError, match="another run"):
        write(live, append=True)
    first.write("two\n")
    first.close()
    write(live, "three\n", append=True)
    assert (live.read_text(), other.read_text()) == ("one\ntwo\nthree\n", "earlier\n")


@pytest.mark.parametrize(
    "disturb",
    [
        lambda path: path.unlink(),
        lambda path: path.rename(path.with_name("moved")),
        lambda path: (path.rename(path.with_name("moved")), path.touch()),
        lambda path: path.write_text(""),
    ],
)
def test_a_file_that_is_taken_away_is_begun_again(tmp_path, disturb):
    file = LineFile(str(path := tmp_path / "a.csv"), header="name\n")
    file.write("before\n")
    disturb(path)
    file.write("after\n")
    with pytest.raises(edgefer.OutputError, match="another run"):
        write(path)
    file.close()
    assert path.read_text() == "name\nafter\n"


def test_without_keep_no_segment_is_deleted(tmp_path):
    write(tmp_path / "a", *(f"{number:02}\n" for number in range(30)), max_bytes=6)
    names = [*(f"a.{age}" for age in range(14, 0, -1)), "a"]
    text = "".join((tmp_path / name).read_text() for name in names)
    assert list(map(int, text.split())) == list(range(30))


def test_live_outputs_have_segments_by_default_and_keep_them_all():
    assert OutputSettings(keep=3).retention("jsonl", True) == Retention(True, 10**8, None)
    assert OutputSettings().retention("jsonl", False) == Retention(False, None, None)
    assert OutputSettings(max_mb=1, keep=3).retention("save", True) == Retention(True, 10**6, None)


@pytest.mark.parametrize(("option", "name"), [("jsonl", "a.jsonl"), ("save", "a.mp4")])
def test_a_run_stops_while_the_disk_still_has_room(
    tmp_path, monkeypatch, demo, recognizer, option, name
):
    disk = SimpleNamespace(free=60e6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: (32e9, 0, disk.free))
    results = edgefer.run(demo, model=recognizer, **{option: (path := tmp_path / name)})
    for _ in range(5):
        next(results)
    disk.free = 40e6
    with pytest.raises(edgefer.OutputError, match="almost full"):
        next(results)
    assert len(list(edgefer.frames(path)) if option == "save" else records(path.read_text())) == 5
