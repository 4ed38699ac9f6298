import pytest
from support import assert_one_line, cli

import edgefer
from edgefer.export.datasets.reading import read_dataset

QUICK = ("--seconds", 1, "--countdown", 0, "--clips", 1)


def test_clips_are_added_in_the_layout_that_training_reads(standin, tmp_path):
    standin("rpicam-vid", "demo")
    first = cli("record", tmp_path / "data", "--label", "Happy", "--subject", "Zoë", *QUICK)
    second = cli(
        "record",
        tmp_path / "data",
        "--label",
        "happiness",
        "--subject",
        "zoë",
        *QUICK,
        "--countdown",
        1,
    )
    assert (first.returncode, second.returncode) == (0, 0)
    assert "rest your face... 1" in second.stderr
    samples = read_dataset(tmp_path / "data").samples
    assert [(s.path.name, s.label, s.subject) for s in samples] == [
        (f"00{n}.mp4", "happiness", "zoë") for n in (1, 2)
    ]
    assert list(edgefer.frames(samples[0].path))[-1].time_s >= 0.99


def test_a_clip_without_a_face_is_not_kept(standin, tmp_path):
    standin("rpicam-vid")
    finished = cli("record", tmp_path / "data", "--label", "sad", "--subject", "a", *QUICK)
    assert (finished.returncode, "no face" in finished.stderr) == (1, True)
    assert not list((tmp_path / "data/sadness/a").iterdir())


@pytest.mark.parametrize("name", ["../up", "a/b", " ", ".hidden"])
def test_a_label_cannot_leave_the_folder(tmp_path, name):
    assert_one_line(cli("record", tmp_path, "--label", name, "--subject", "a"), 2, "--label")
