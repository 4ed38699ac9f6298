"""`run` and `classify` on a folder or a label CSV."""

import csv
import logging
import os
import signal
import stat
import sys
from pathlib import Path

import pytest
from support import (
    assert_one_line,
    cli,
    records,
    running_cli,
    wait_until,
    write_photo,
    write_video,
)

import edgefer
from edgefer.edge.core.labels import SIGNALS
from edgefer.edge.sources import label_table
from edgefer.edge.sources.source import View
from edgefer.edge.sources.study import gather_study
from edgefer.edge.tools.run import parts as run_parts
from edgefer.edge.tools.run.parts import Part, parts_of
from edgefer.edge.tools.study import batch

FILES = ["a.avi", "b.png", "inner/c2.avi", "inner/c10.avi", "inner/deeper/d.png"]


@pytest.fixture
def study(tmp_path, faces, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for name, face in zip(FILES, faces.values(), strict=True):
        if name.endswith(".png"):
            write_photo(Path("study", name), face)
        else:
            write_video(Path("study", name), [face] * 3)
    Path("study/labels.csv").write_text(
        "\ufeffFile;Emotion;Participant\r\ninner\\C2.avi;Happy;P01\r\nb.png;;=p2\r\na.avi;sad;p01\r\n"
    )
    return Path("study")


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def unfinished():
    return list(Path("cache/edgefer/unfinished").glob("*"))


def gathered(folder, **options):
    sources = gather_study([str(folder)], pytest.fail, **options).sources
    return [str(Path(source).relative_to(folder)) for source in sources]


def test_a_folder_gives_what_its_files_give_one_by_one(study, recognizer):
    (study / "inner/broken.mp4").write_text("no video")
    Path("a.jsonl").write_text("an earlier run\n")
    finished = cli("run", study, "--jsonl", "a.jsonl", "--csv", "-", "--events", "e", "--landmarks")
    assert_one_line(finished, 1, "broken.mp4")
    lines = records(Path("a.jsonl").read_text())
    alone = [result for name in FILES for result in edgefer.run(study / name, model=recognizer)]
    assert [(line["source"], line["faces"]) for line in lines] == [
        (result.moment.source, result.to_dict(landmarks=True)["faces"]) for result in alone
    ]
    assert [row["source"] for row in rows(finished.stdout)] == [line["source"] for line in lines]
    assert [event["event"] for event in records(Path("e").read_text())] == ["arrived", "left"] * 5
    assert not unfinished()


def test_the_labels_and_subjects_of_a_csv_reach_every_output(study, recognizer):
    list(edgefer.run(study / "labels.csv", model=recognizer, jsonl="j", csv="c", events="e"))
    wanted = {
        "study/inner/c2.avi": ("happiness", "P01"),
        "study/b.png": (None, "=p2"),
        "study/a.avi": ("sadness", "P01"),
    }
    for name in "je":
        lines = records(Path(name).read_text())
        assert {line["source"]: (line["true_label"], line["subject"]) for line in lines} == wanted
    table = rows(Path("c").read_text())
    assert {row["source"]: (row["true_label"], row["subject"]) for row in table} == wanted | {
        "study/b.png": ("", "'=p2")
    }


def test_classify_writes_a_row_for_each_listed_clip(study, recognizer):
    with (study / "labels.csv").open("a") as table:
        table.write("gone.mp4;sad;3\n")
    finished = cli("classify", study / "labels.csv", "--csv", "out.csv", "--json")
    assert_one_line(finished, 1, "gone.mp4")
    table, lines = rows(Path("out.csv").read_text()), records(finished.stdout)
    assert [row["true_label"] for row in table] == ["happiness", "", "sadness"]
    assert lines[0]["made_by"] == recognizer.made_by
    for row, line in zip(table, lines, strict=True):
        alone = edgefer.classify(row["source"], recognizer).to_dict()
        assert line["scores"] == alone["scores"]
        assert row["label"] == (alone["label"] or "")
        assert {name: float(row[name]) if row[name] else None for name in SIGNALS} == alone[
            "signals"
        ]
        assert recognizer.made_by.items() <= row.items()


def test_a_clips_signals_are_the_means_of_its_frames(recognizer, demo):
    clip = demo[80:110]
    seen = [result.faces[0].signals for result in edgefer.run(clip, model=recognizer)]
    means = edgefer.classify(clip, recognizer).signals
    for name in ("yaw", "mouth_open", "quality"):
        assert means[name] == pytest.approx(sum(signals[name] for signals in seen) / len(seen))
    assert edgefer.classify([clip[0] * 0], recognizer).signals == dict.fromkeys(SIGNALS)


@pytest.mark.parametrize("command", ["run", "classify"])
def test_no_output_replaces_a_label_csv(study, command):
    before = (table := study / "labels.csv").read_bytes()
    assert_one_line(cli(command, study, "--csv", table), 2, "label CSV")
    assert table.read_bytes() == before


def test_a_table_that_cannot_be_read_still_counts_as_an_input(study):
    (table := study / "labels.csv").write_text("a.avi,happy")
    problems = []
    assert table in gather_study([str(table)], problems.append).files
    assert "no header row" in str(*problems)


def test_classify_leaves_the_csv_of_the_settings_file_alone(study):
    Path("settings.toml").write_text('csv = "camera.csv"')
    assert cli("classify", study / "b.png", "--config", "settings.toml").returncode == 0
    assert not Path("camera.csv").exists()


def test_which_photos_are_one_clip(tmp_path):
    folders = {
        "frames": [f"S5_{number:03}.png" for number in (8, 9, 10, 11)],
        "happy": [f"{number}.png" for number in range(4)],
        "mixed": ["1.png", "2.png", "3.png", "4.png", "5.mp4"],
        "people": ["ann.png", "bo.png", "img1.png", "img2.png"],
    }
    for folder, names in folders.items():
        (tmp_path / folder).mkdir()
        for name in names:
            (tmp_path / folder / name).touch()
    (tmp_path / "people/loop").symlink_to(tmp_path)
    each = [f"{folder}/{name}" for folder, names in folders.items() for name in names]
    assert gathered(tmp_path) == each
    assert gathered(tmp_path, as_clips=True) == ["frames", *each[4:]]
    assert gathered(tmp_path / "happy", as_clips=True) == ["."]


def test_photos_keep_their_numbers_from_part_to_part(study, monkeypatch):
    monkeypatch.setattr(run_parts, "PHOTOS_IN_A_PART", 2)
    for name in "xyz":
        (study / f"inner/deeper/{name}.png").hardlink_to(study / "b.png")
    found = gather_study([str(study / "inner/deeper")], pytest.fail)
    parts = parts_of(found, View(), cropped=False, landmarks=False)
    assert [[frame.number for frame in part.open(None)] for part in parts] == [[0, 1], [2, 3]]


class TestResuming:
    """Each first call is interrupted after three of four parts."""

    @pytest.fixture(autouse=True)
    def _one_core(self, study, monkeypatch):
        monkeypatch.setattr(batch, "usable_cores", lambda: 1)
        self.opened = []
        open_part = Part.open
        monkeypatch.setattr(
            Part, "open", lambda part, *a: self.opened.append(part.name) or open_part(part, *a)
        )
        (study / "bad.avi").write_text("no video")
        self.names = [str(study / name) for name in ("a.avi", "b.png", "bad.avi", "inner/c2.avi")]

    def call(self, recognizer, stop_after=None, **view):
        self.opened.clear()
        jobs = [Part(name, View(**view), False, False) for name in self.names]
        items = []
        with batch.batch_results(jobs, recognizer) as parts:
            for number, part in enumerate(parts, 1):
                items += part
                if number == stop_after:
                    raise KeyboardInterrupt
        return [item.result for item in items if hasattr(item, "result")]

    def interrupt(self, recognizer):
        with pytest.raises(KeyboardInterrupt):
            self.call(recognizer, stop_after=3)

    def test_only_failed_and_unfinished_parts_are_done_again(self, recognizer, caplog):
        caplog.set_level(logging.INFO)
        self.interrupt(recognizer)
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in unfinished()] == [0o700]
        resumed = self.call(recognizer)
        assert self.opened == self.names[2:]
        assert "2 of 4" in caplog.text
        assert not any(face.landmarks.size for result in resumed for face in result.faces)
        assert self.call(recognizer) == resumed
        assert self.opened == self.names

    def test_a_changed_file_is_done_again(self, recognizer, faces):
        self.interrupt(recognizer)
        before = (clip := Path(self.names[0])).stat()
        clip.write_bytes(clip.read_bytes())
        os.utime(clip, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.call(recognizer)
        assert self.opened == [self.names[0], *self.names[2:]]

    def test_other_settings_share_nothing(self, recognizer):
        others = [edgefer.Recognizer("geometry"), edgefer.Recognizer(raw=True)]
        for other, view in [*((other, {}) for other in others), (recognizer, {"flip": True})]:
            self.interrupt(recognizer)
            self.call(other, **view)
            assert self.opened == self.names

    def test_a_cache_that_cannot_be_written_only_prevents_resuming(self, recognizer):
        Path("cache").write_text("a file")
        assert len(self.call(recognizer)) == 7


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_leaves_no_worker_and_resumes(study, ending):
    # The command cannot finish: nobody reads the pipe that it writes to.
    os.mkfifo("pipe")
    with running_cli("run", study, "--jsonl", "pipe") as child:
        wait_until(lambda: list(Path("cache/edgefer/unfinished").glob("*/" + "?" * 32)), 120)
        started = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()
        # A write is finished before a first signal counts, so it takes a second.
        wait_until(lambda: child.send_signal(ending) or child.poll() is not None)

    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    wait_until(lambda: not any(map(is_running, started)))
    finished = cli("run", study, "--jsonl", "-")
    assert_one_line(finished, 0, "resuming")
    assert len(records(finished.stdout)) == 11


def test_a_file_that_is_listed_through_its_folder_too_counts_once(study):
    (study / "twice.csv").write_text("path,label\ninner,sad\ninner/c2.avi,sad\n")
    sources = gather_study([str(study / "twice.csv")], pytest.fail).sources
    assert sources == [str(study / name) for name in FILES[2:]]


def test_a_table_with_names_in_another_case_lists_their_folder_once(tmp_path, monkeypatch):
    photos = [tmp_path / f"{number}.jpg" for number in range(5)]
    for photo in photos:
        photo.touch()
    table = tmp_path / "a.csv"
    table.write_text("path,label\n" + "".join(f"{photo.name.upper()},sad\n" for photo in photos))
    listed = []
    monkeypatch.setattr(label_table, "visible_entries", lambda at: listed.append(at) or photos)
    rows = label_table.read_label_table(table, needs_labels=True)
    assert ([row.path for row in rows], listed) == (photos, [tmp_path])


def test_a_spreadsheet_and_a_camera_number_are_named_for_what_they_are(tmp_path):
    (tmp_path / "labels.xlsx").write_bytes(b"PK")
    assert "save it as CSV" in cli("classify", tmp_path / "labels.xlsx").stderr
    for call in (edgefer.frames, edgefer.run):
        with pytest.raises(edgefer.EdgeferError, match="camera=0"):
            call(0)
