import shutil

import numpy as np
import pytest

from edgefer.edge.core.errors import DatasetError
from edgefer.export.datasets.reading import lies_among, read_dataset
from edgefer.export.evaluation.splits import make_split
from edgefer.export.settings import SplitSettings


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def listing(path, root=None, **options):
    samples = read_dataset(path, **options).samples
    return {str(s.path.relative_to(root or path)): (s.label, s.subject) for s in samples}


STRAYS = (".DS_Store", "notes.txt", "__MACOSX/happy/._a.mp4", ".git/x/a.jpg")
LAYOUTS = {
    "labels": {
        "Happy/a.MP4": ("happiness", None),
        "happiness /b.jpg": ("happiness", None),
        "wink/Ann/001.mp4": ("wink", "ann"),
    },
    "wrapped": {"set/sad/a.mp4": ("sadness", None), "set/fear/b.mp4": ("fear", None)},
    "one label": {"wink/ann/1.mp4": ("wink", "ann"), "wink/bo/1.mp4": ("wink", "bo")},
    "Joy": {"wink/Joy/1.mp4": ("wink", "joy"), "yawn/Joy/1.mp4": ("yawn", "joy")},
    "parts": {"train/angry/a.jpg": ("anger", None), "test/sad/b.jpg": ("sadness", None)},
    "JAFFE": {"KA.AN1.39.tiff": ("anger", "KA"), "YM.NE3.51.tiff": ("neutral", "YM")},
    "CREMA-D": {
        "VideoFlash/1001_DFA_ANG_XX.flv": ("anger", "1001"),
        "VideoFlash/1040_ITH_SAD_X.flv": ("sadness", "1040"),
    },
    "RAVDESS": {
        "Actor_12/01-01-06-01-02-01-12.mp4": ("fear", "12"),
        "Actor_03/02-01-02-02-01-02-03.mp4": ("calm", "03"),
    },
    "eNTERFACE05": {
        "subject 1/anger/sentence 1/s1_an_1.avi": ("anger", "subject 1"),
        "subject 11/happiness/sentence 2/s12_ha_2.avi": ("happiness", "subject 11"),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_are_recognized_among_stray_files(tmp_path, layout):
    assert listing(touch(tmp_path, *LAYOUTS[layout], *STRAYS)) == LAYOUTS[layout]


def test_a_folder_of_frames_is_one_clip(tmp_path):
    touch(
        tmp_path,
        "sad/one/1.png",
        "sad/one/2.png",
        "sad/bo/two/1.png",
        "sad/bo/two/2.png",
        "wink/a.mp4",
    )
    assert listing(tmp_path) == {
        "sad/one": ("sadness", None),
        "sad/bo/two": ("sadness", "bo"),
        "wink/a.mp4": ("wink", None),
    }


def test_enterfaces_uncut_subject_is_left_out_with_the_reason(tmp_path):
    touch(tmp_path / "enterface", *LAYOUTS["eNTERFACE05"], "subject 6/fear/s6_fe.avi")
    assert listing(tmp_path / "enterface") == LAYOUTS["eNTERFACE05"]
    assert "not cut" in read_dataset(tmp_path / "enterface").left_out["subject 6/fear/s6_fe.avi"]
    touch(tmp_path / "own", "subject 5/anger/a.avi", "subject 6/fear/a.avi")
    assert len(listing(tmp_path / "own")) == 2


def test_mug(tmp_path):
    takes = ("001/anger/take000", "001/mixed/take000", "002/fear/take001")
    touch(tmp_path, *(f"subjects3/{take}/img_000{n}.jpg" for take in takes for n in (0, 1)))
    assert list(listing(tmp_path).values()) == [("anger", "001"), ("fear", "002")]


def test_a_ravdess_take_with_and_without_sound_counts_once(tmp_path):
    names = [f"{kind}-01-06-01-02-01-12.mp4" for kind in ("01", "02")] + [
        "03-01-06-01-02-01-12.wav"
    ]
    assert list(listing(touch(tmp_path, *names))) == [names[0]]


def test_rafdb(tmp_path):
    touch(tmp_path, "basic/EmoLabel/x", "basic/Image/aligned/train_00001_aligned.jpg")
    (tmp_path / "basic/EmoLabel/list_patition_label.txt").write_text(
        "train_00001.jpg 5\r\ntest_0001.jpg 1\r\n"
    )
    samples = read_dataset(tmp_path).samples
    assert [(s.label, s.part, s.cropped) for s in samples] == [
        ("sadness", "train", True),
        ("surprise", "test", True),
    ]
    assert samples[0].path.exists()


def test_fer2013s_training_faces_are_scored_only_on_request_and_with_a_warning(tmp_path):
    parts = ["Training"] * 4 + ["PublicTest"] * 2 + ["PrivateTest"] * 2
    lines = [f"{n % 2},{' '.join([str(n)] * 2304)},{part}" for n, part in enumerate(parts)]
    (tmp_path / "fer2013.csv").write_text("\n".join(["emotion,pixels,Usage", *lines]))
    dataset = read_dataset(tmp_path)
    assert make_split(dataset, None, SplitSettings()).folds == [([0, 1, 2, 3], [6, 7])]
    asked = make_split(dataset, None, SplitSettings(folds=2))
    assert asked.tested == list(range(8))
    assert "flatters" in asked.notes[0]


def test_a_plot_may_lie_beside_a_table_but_not_on_its_samples(tmp_path):
    for name in ("a.png", "frames/1.png", "out/old.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (table := tmp_path / "t.csv").write_text("path,label\na.png,sad\nframes,wink\n")
    plots = ("a.png", "frames/2.png", "b.png", "out/old.png")
    assert [lies_among(tmp_path / name, table) for name in plots] == [True, True, False, False]


def test_fer2013_with_and_without_votes(tmp_path):
    rows = [(0, 1, "Training"), (3, 2, "Training"), (4, 1, "PrivateTest"), (6, 3, "PrivateTest")]
    lines = [f"{code},{' '.join([str(shade)] * 2304)},{usage}" for code, shade, usage in rows]
    (tmp_path / "fer2013.csv").write_text("\n".join(["emotion,pixels,Usage", *lines]))
    samples = read_dataset(tmp_path / "fer2013.csv").samples
    assert [(s.label, s.pixels[47, 47]) for s in samples] == [
        ("anger", 1),
        ("happiness", 2),
        ("neutral", 3),
    ]
    header = "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,"
    header += "unknown,NF\n"
    votes = [
        "5,0,0,0,5,0,0,0,0,0",
        "0,0,0,0,0,0,0,0,0,10",
        "9,1,0,0,0,0,0,0,0,0",
        "0,0,0,0,0,0,1,9,0,0",
    ]
    (tmp_path / "fer2013new.csv").write_text(header + "".join(f"x,,{row}\n" for row in votes))
    assert [sample.label for sample in read_dataset(tmp_path).samples] == ["neutral", "contempt"]
    (tmp_path / "fer2013new.csv").write_text(header)
    with pytest.raises(DatasetError, match="cut or altered"):
        read_dataset(tmp_path)


def test_ckplus_gives_its_landmarks_and_only_whole_image_sequences(ckplus, tmp_path):
    root = shutil.copytree(ckplus, tmp_path / "CK+")
    frames = {"001": range(1, 13), "002": (1, 12), "003": range(1, 12)}
    for take, numbers in frames.items():
        touch(root, *(f"cohn-kanade-images/S000/{take}/S000_{take}_{n:08}.png" for n in numbers))
    with_files = read_dataset(root, landmark_files=True)
    assert [len(sample.landmark_files) for sample in with_files.samples] == [12] * 18
    assert listing(root) == {"cohn-kanade-images/S000/001": ("anger", "S000")}
    assert len(read_dataset(root).left_out) == 17


CLEAN = "path,label,subject\nclips/a.mp4,happiness,1\nclips/é b.mp4,sadness,bo\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.upper(),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "My clips, May; second try\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "backslashes": CLEAN.replace("clips/", ".\\clips\\"),
    "spaces and quotes": CLEAN.replace(",", " , ").replace("sadness ", '"sadness"'),
    "other names": CLEAN.replace("happiness,1", "Happy. ,001").replace("label", "Emotion"),
    "other columns": "note,Subject,label,File name\nx,1,happy,clips/a.mp4\n,bo,sad,clips/é b.mp4",
    "a row twice": CLEAN + CLEAN,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_as_people_save_it(tmp_path, form):
    touch(tmp_path, "clips/a.mp4", "clips/é b.mp4")
    (tmp_path / "labels.csv").write_bytes(SAVED[form].encode())
    expected = {"clips/a.mp4": ("happiness", "1"), "clips/é b.mp4": ("sadness", "bo")}
    assert listing(tmp_path / "labels.csv", tmp_path) == listing(tmp_path) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (b"clips/a.mp4,happy\n", "no header"),
        (b"path,label\nclips/a.mp4,\n", "line 2: the label is missing"),
        (b"path,label\nclips/a.mp4,sad\nclips/a.mp4,happy", "line 3.*twice"),
        (b'path,label,subject\nclips/a.mp4,sad,"a\nb.mp4,sad,b\n', "quote"),
        (b"path,label\nother.mp4,sad\n", "names no file"),
    ],
)
def test_an_ambiguous_csv_is_refused_with_its_cause(tmp_path, content, message):
    (touch(tmp_path, "clips/a.mp4") / "set.csv").write_bytes(content)
    with pytest.raises(DatasetError, match=message):
        read_dataset(tmp_path / "set.csv")


def parts(path):
    return [(s.path.name, s.label, s.part, s.cropped) for s in read_dataset(path).samples]


def test_affectnets_face_crops(tmp_path):
    for name, code in (("train_set/0", "1"), ("train_set/1", "9"), ("val_set/2", "7")):
        part, number = name.split("/")
        touch(tmp_path, f"{part}/images/{number}.jpg", f"{part}/annotations/._{number}_exp.npy")
        np.save(tmp_path / part / "annotations" / f"{number}_exp.npy", code)
    assert parts(tmp_path) == [
        ("0.jpg", "happiness", "train", True),
        ("2.jpg", "contempt", "val", True),
    ]
    assert len(read_dataset(tmp_path).left_out) == 1
    np.save(tmp_path / "val_set/annotations/2_exp.npy", np.array({"a": 1}))
    with pytest.raises(DatasetError, match=r"2_exp\.npy holds no label"):
        read_dataset(tmp_path)


def test_affectnets_listed_photos(tmp_path):
    lists = tmp_path / "Manually_Annotated_file_lists"
    touch(tmp_path, "Manually_Annotated_Images/1/a.jpg", f"{lists.name}/training.csv")
    titles = (
        "subDirectory_filePath,face_x,face_y,face_width,face_height,facial_landmarks,expression"
    )
    (lists / "training.csv").write_text(f"{titles}\n1/a.jpg,1,1,9,9,1;2,6\n1/b.jpg,,,,,,10\n")
    (lists / "validation.csv").write_text("2/c.png,1,1,9,9,1;2,0,0.1,0.2\n")
    assert parts(tmp_path) == [
        ("a.jpg", "anger", "train", False),
        ("c.png", "neutral", "val", False),
    ]
    (lists / "validation.csv").write_text("2/c.png,1\n")
    with pytest.raises(DatasetError, match=r"c\.png has no label number"):
        read_dataset(tmp_path)


def test_rafdb_in_numbered_folders(tmp_path):
    touch(tmp_path, *(f"DATASET/train/{n}/train_0000{n}_aligned.jpg" for n in range(1, 8)))
    touch(tmp_path, "DATASET/test/4/test_0001_aligned.jpg", "train_labels.csv")
    assert parts(tmp_path)[:2] == [
        ("test_0001_aligned.jpg", "happiness", "test", True),
        ("train_00001_aligned.jpg", "surprise", "train", True),
    ]


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("classes.txt", "Sad\nHappy\n"),
        ("data.yaml", "nc: 2\nnames: [\n 'Sad', # 0\n \"Happy\"]\n"),
        ("data.yaml", "names:\n- Sad\n- Happy\nnc: 2"),
        ("data.yaml", "names:\n  1: Happy\n  0: Sad\n"),
    ],
)
def test_yolo_with_named_classes(tmp_path, file, names):
    for part, line in (("train", "1 0.5 0.5 0.999 1"), ("valid", "0 0.5 0.5 0.3 0.4\n")):
        touch(tmp_path, f"{part}/images/a.jpg", f"{part}/labels/a.txt")
        (tmp_path / part / "labels/a.txt").write_text(line)
    with pytest.raises(DatasetError, match="does not name class 1"):
        read_dataset(tmp_path)
    (tmp_path / file).write_text(names)
    assert parts(tmp_path) == [
        ("a.jpg", "happiness", "train", True),
        ("a.jpg", "sadness", "valid", False),
    ]


def test_eight_unnamed_yolo_classes_are_alphabetical(tmp_path):
    for number in range(8):
        touch(tmp_path, f"{number}.jpg").joinpath(f"{number}.txt").write_text(f"{number} .5 .5 1 1")
    assert [label for _, label, _, _ in parts(tmp_path)][3:6] == ["fear", "happiness", "neutral"]
