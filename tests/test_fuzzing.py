"""Seeded damage to what users bring. Each read must succeed, or fail with one of our own errors."""

import random
import shutil
from dataclasses import replace

import click
import made_data
import numpy as np
import pytest
from support import FUZZ_ROUNDS, deep

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.cli.commands.run import run
from edgefer.edge.cli.settings import read_settings
from edgefer.edge.engines.engine import INT8
from edgefer.edge.models.loading import load_model
from edgefer.edge.tools.enroll.enrolling import enrol
from edgefer.edge.tools.report.history import read_run
from edgefer.edge.tools.report.page import render
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.recipes.untrained import make_untrained

ODD_BYTES = [
    b"\0", b"\xff", b'"', b"'", b"\n", b"\r", b",", b"=", b"[", b"{", b"-", b"/", b"\\", b"~",
    b"9" * 400, b"nan", b"1e999", b"null", b"[" * 3000, b"\xef\xbb\xbf", b"x" * 5000, b"\\u0000",
]  # fmt: skip
ODD_VALUES = [None, -1, 0, 2, 10**9, 1e30, float("nan"), "", "x", [], [1], {}, True]


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 4, 40])
        filler = rng.choice(
            [b"", rng.randbytes(end - start), rng.choice(ODD_BYTES), content[:start][-30:]]
        )
        content = content[:start] + filler + content[end:]
    return content


def fuzz(path, read, rounds=FUZZ_ROUNDS):
    """Returns how many damaged forms were refused."""
    whole, refused = path.read_bytes(), 0
    for seed in range(rounds):
        path.write_bytes(content := damaged(whole, random.Random(seed)))
        try:
            read()
        except edgefer.EdgeferError:
            refused += 1
        except Exception as error:
            pytest.fail(f"seed {seed}: {error!r} on {content[:400]!r}")
    path.write_bytes(whole)
    return refused


def test_a_damaged_artifact_is_refused_or_unchanged(tmp_path):
    whole = load_artifact("geometry")
    whole.save(path := tmp_path / "m.efm")

    def read():
        assert load_artifact(path).digest() == whole.digest()

    assert fuzz(path, read) > 0.7 * FUZZ_ROUNDS


def _misfit(artifact, rng):
    """One part changed, as a faulty exporter might; the checksums would be in order."""
    if rng.random() < 0.4:
        key = rng.choice(sorted(artifact.preprocessing))
        return replace(
            artifact, preprocessing=artifact.preprocessing | {key: rng.choice(ODD_VALUES)}
        )
    name = rng.choice(sorted(artifact.arrays))
    array = np.atleast_1d(artifact.arrays[name])
    forms = [array[:0], array[:-1], array[None], array.T, array[::-1], array * 0, array.astype(str)]
    forms += [np.full(array.shape, value) for value in (-1, 10**9, np.nan)]
    return replace(artifact, arrays=artifact.arrays | {name: rng.choice(forms)})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "name",
    [
        "geometry",
        "enroll",
        "geometry-knn",
        "geometry-tree",
        "hoghof-svm",
        "siamese",
        "hog-svm",
        "glcm-svm",
        "lpq-src",
        pytest.param("bilstm", marks=deep),
    ],
)
def test_parts_that_do_not_fit_are_refused_or_give_scores(name, recognizer, faces):
    seen = recognizer.finder.in_photo(faces["anger"])[0].seen(faces["anger"], {})
    if name == "enroll":
        artifact = enrol(recognizer.model, {"own": recognizer.model.encode(seen)[None]})
    else:
        artifact = load_artifact(name) if name == "geometry" else make_untrained(name, ["clips=16"])
    refused = 0
    for seed in range(FUZZ_ROUNDS // 4):
        try:
            model = load_model(_misfit(artifact, random.Random(seed)), INT8, for_timing=True)
        except edgefer.ModelError:
            refused += 1
        else:
            scores = model.follow().update(model.describe(seen._replace(memory={})), 0)
            assert sum(model.name_scores(scores)[1].values()) == pytest.approx(1, abs=1e-3), seed
    assert refused


def test_settings(tmp_path):
    (path := tmp_path / "config.toml").write_text(
        'camera = 0\nsize = "640x480"\nflip = true\nfps = 15.5\nmodel = "geometry"\njsonl = "~/a"\n'
        'source = ["a.mp4"]\nmqtt = "mqtt://u:p@127.0.0.1:1883"\npreview-address = "[::1]:80"\n'
        'landmarker = "dlib:config.toml"\nmax-faces = 3\ndevice = "door"\n'
    )
    assert read_settings(path, click.Context(run))["max_faces"] == "3"
    assert fuzz(path, lambda: read_settings(path, click.Context(run)), 4 * FUZZ_ROUNDS)


def test_a_label_table(tmp_path, faces):
    path = (
        made_data.write_photos(tmp_path, {"a": faces["anger"], "b": faces["neutral"]}, 2, 1)
        / "labels.csv"
    )
    assert fuzz(path, lambda: read_dataset(path), 4 * FUZZ_ROUNDS)


def test_published_layouts(tmp_path, ckplus):
    shutil.copytree(ckplus, tmp_path / "ck")
    (fer := tmp_path / "fer").mkdir()
    (fer / "fer2013.csv").write_text(f"emotion,pixels,Usage\n0,{'7 ' * 2303}7,Training\n")
    (fer / "fer2013new.csv").write_text(
        "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,unknown,"
        "NF\nTraining,a.png,4,0,0,1,3,2,0,0,0,0\n"
    )
    (raf := tmp_path / "raf" / "EmoLabel").mkdir(parents=True)
    (raf / "list_patition_label.txt").write_text("train_00001.jpg 5\ntest_0001.jpg 4\n")
    (raf.parent / "Image" / "aligned").mkdir(parents=True)
    emotion = next((tmp_path / "ck" / "Emotion").rglob("*.txt"))
    for path in (emotion, fer / "fer2013.csv", fer / "fer2013new.csv", *raf.iterdir()):
        root = tmp_path / path.relative_to(tmp_path).parts[0]
        assert fuzz(path, lambda root=root: read_dataset(root, landmark_files=True))


def test_a_run_file(tmp_path):
    line = '{{"source":"a","frame":{0},"time_s":{0}.5,"faces":[{{"id":1,"label":"x{0}"}}]}}\n'
    (path := tmp_path / "run.jsonl").write_text("".join(map(line.format, range(3))))
    assert (
        fuzz(path, lambda: render(read_run([path]), "run").encode(), 4 * FUZZ_ROUNDS) < FUZZ_ROUNDS
    )
