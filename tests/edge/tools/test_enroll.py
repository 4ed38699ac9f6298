import subprocess
import sys

import numpy as np
import pytest
from support import assert_one_line, cli, empty, noisy, placed, play, write_photo, write_video

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.labels import EXPRESSIONS


def write_faces(root, shown, count=3):
    rng = np.random.default_rng(0)
    for label, frame in shown.items():
        for number in range(count):
            write_photo(root / label / f"{number}.jpg", noisy(frame, rng, 3))
    return root


def enrolled(root, *options):
    finished = cli("enroll", root, "-o", root / "me.efm", *options)
    assert finished.returncode == 0, finished.stderr
    return edgefer.Recognizer(root / "me.efm"), finished.stderr


def test_own_labels_join_those_of_default(tmp_path, faces, demo):
    recognizer, said = enrolled(
        write_faces(tmp_path, {"Neutral": faces["neutral"], "yawn": faces["surprise"]})
    )
    assert set(recognizer.labels) == {*EXPRESSIONS, "yawn"}
    assert "may not tell yawn from your surprise" in said
    shown = [faces[0] for faces in play(recognizer, demo[:110])]
    assert [shown[n].label for n in (10, 45, 105)] == ["neutral", "happiness", "yawn"]
    assert sum(shown[-1].scores.values()) == pytest.approx(1)


def test_only_keeps_to_the_enrolled_labels_and_recordings_teach_too(tmp_path, faces, demo):
    write_video(tmp_path / "grin" / "ann" / "001.mp4", demo[5:45])
    write_video(tmp_path / "calm" / "held.mp4", demo[:15])
    recognizer, said = enrolled(tmp_path, "--only")
    labels = [
        recognizer.process_photo(faces[name]).faces[0].label for name in ("happiness", "neutral")
    ]
    assert (recognizer.labels, labels, said) == (("calm", "grin"), ["grin", "calm"], "")


def test_labels_that_look_alike_are_named(tmp_path, faces):
    shown = {"grin": faces["happiness"], "beam": faces["happiness"], "anger": faces["anger"]}
    said = enrolled(write_faces(tmp_path, shown), "--only")[1]
    assert len(said.splitlines()) == 1
    assert "cannot tell beam from grin" in said


def test_a_label_with_one_face_like_another_labels_is_named(tmp_path, faces, demo):
    write_video(tmp_path / "calm" / "held.mp4", demo[:15])
    write_faces(tmp_path, {"grin": faces["happiness"], "gasp": faces["surprise"]})
    assert enrolled(tmp_path, "--only")[1] == ""
    for number, frame in enumerate([*demo[34:44], demo[21]]):
        write_photo(tmp_path / "grin" / f"more-{number}.png", frame)
    assert "may often confuse calm and grin" in enrolled(tmp_path, "--only")[1]


def test_photos_without_exactly_one_face_are_named_and_left_out(tmp_path, faces):
    root = write_faces(tmp_path, {"anger": faces["anger"], "happiness": faces["happiness"]})
    pair = placed(faces["anger"], (470, 240), onto=placed(faces["neutral"], (160, 240)))
    write_photo(root / "anger" / "two.jpg", pair)
    write_video(root / "anger" / "two.mp4", [pair] * 5)
    write_photo(root / "anger" / "wall.jpg", empty())
    (root / "anger" / "cut.jpg").write_bytes(b"\xff\xd8")
    said = enrolled(root)[1]
    for words in (
        "two.jpg: it shows 2 faces",
        "two.mp4: it shows 2",
        "wall.jpg: no face",
        "cut.jpg",
    ):
        assert words in said
    assert load_artifact(root / "me.efm").card["faces"] == {"anger": 3, "happiness": 3}


def test_a_label_without_a_face_and_a_flat_folder_are_refused(tmp_path, faces):
    model = tmp_path / "me.efm"
    write_photo(tmp_path / "a.jpg", faces["anger"])
    assert_one_line(cli("enroll", tmp_path, "-o", model), 1, "a folder for each label")
    (tmp_path / "wink").mkdir()
    finished = cli("enroll", tmp_path, "-o", model)
    assert "a.jpg: it is in no label folder" in finished.stderr
    assert "of wink shows one face" in finished.stderr
    assert not model.exists()


def test_enrolling_needs_only_the_base_install(tmp_path, faces):
    write_faces(tmp_path, {"anger": faces["anger"], "happiness": faces["happiness"]}, 1)
    hidden = ["onnx", "sklearn", "scipy", "torch", "numba", "edgefer.export"]
    start = f"import sys; sys.modules.update(dict.fromkeys({hidden})); import edgefer.__main__"
    command = [sys.executable, "-c", f"{start}; edgefer.__main__.main()", "enroll", tmp_path]
    assert subprocess.run([*command, "-o", tmp_path / "me.efm"]).returncode == 0
    assert (tmp_path / "me.efm").exists()
