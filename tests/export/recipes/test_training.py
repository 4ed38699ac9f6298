import json
import os
import shutil
import subprocess
import sys
from itertools import groupby

import cv2
import numpy as np
import pytest
from made_data import UNSEEN, landmark_clip, unseen_video, write_ckplus
from sklearn import metrics
from support import assert_one_line, cli, empty, noisy, play, records, write_photo, write_video

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.loading import load_model
from edgefer.export.classical import heads, selection
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.recipes.training import train

RECIPES = ["geometry-svm", "geometry-knn", "geometry-tree", "geometry-mlp"]


@pytest.fixture(scope="module")
def svm(ckplus):
    return train("geometry-svm", ckplus)


def label_of(model, clip):
    return model.name_scores(model.score_clip(clip, np.arange(len(clip)) / 30))[0]


@pytest.mark.parametrize("exclude", [[], ["Angry"]])
@pytest.mark.parametrize("variant", ["default", "paper"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_names_a_new_person(ckplus, shapes, tmp_path, recipe, variant, exclude):
    train(recipe, ckplus, [f"variant={variant}"], exclude).save(tmp_path / "m.efm")
    model, rng = load_model(load_artifact(tmp_path / "m.efm"), Engine()), np.random.default_rng(1)
    assert len(model.labels) == 3 - len(exclude)
    truths = model.labels * 10
    guesses = [label_of(model, landmark_clip(shapes, t, 50 + n, rng)) for n, t in enumerate(truths)]
    assert metrics.accuracy_score(truths, guesses) >= 0.8
    assert label_of(model, landmark_clip(shapes, "neutral", 9, rng)) is None
    assert len(model.artifact.arrays["pairs"]) < 2278
    assert (tmp_path / "m.efm").stat().st_size < (100_000 if recipe == "geometry-svm" else 2e6)


def test_the_default_variant_ignores_size_roll_frame_rate_and_a_return_to_rest(svm, shapes):
    model, clip = (
        load_model(svm, Engine()),
        landmark_clip(shapes, "anger", 9, np.random.default_rng(1)),
    )
    expected = model.score_clip(clip, None)
    turned = clip @ np.array([[0.4, 0.2], [-0.2, 0.4]], np.float32)
    for other in (turned, np.repeat(clip, 3, axis=0), np.concatenate([clip, clip[::-1]])):
        np.testing.assert_allclose(model.score_clip(other, None), expected, atol=0.01)


def test_ckplus_pictures_correct_landmark_files_that_move_the_wrong_way(shapes, faces, tmp_path):
    """In the files each expression runs backward from rest, and the pictures have it right."""
    backward = shapes | {label: 2 * shapes["neutral"] - shapes[label] for label in UNSEEN}
    data = write_ckplus(tmp_path, backward, subjects=2)
    for last in data.glob("Landmarks/*/*/*12_landmarks.txt"):
        folder = data / "cohn-kanade-images" / last.parent.relative_to(data / "Landmarks")
        label = sorted(UNSEEN)[int(folder.name) - 1]
        write_photo(folder / last.name.replace("12_landmarks.txt", "01.png"), faces["neutral"])
        write_photo(folder / last.name.replace("_landmarks.txt", ".png"), faces[label])
    model = load_model(train("geometry-svm", data), Engine())
    rng = np.random.default_rng(1)
    guesses = [label_of(model, landmark_clip(shapes, label, 50, rng)) for label in UNSEEN]
    assert guesses == list(UNSEEN)


def test_an_export_that_differs_from_the_fitted_model_is_refused(ckplus, monkeypatch):
    def wrong(*arguments):
        arrays = heads.head_arrays(*arguments)
        return arrays | {"weights": -arrays["weights"]}

    monkeypatch.setattr(selection, "head_arrays", wrong)
    with pytest.raises(edgefer.ModelError, match="agrees with the fitted model on only"):
        train("geometry-svm", ckplus)


def test_a_model_from_landmark_files_runs_live_on_the_tracker(svm, demo):
    recognizer = edgefer.Recognizer(svm)
    faces = [found[0] for found in play(recognizer, unseen_video(demo))]
    labels = [label for label, _ in groupby(face.label for face in faces)]
    assert labels == [None, "happiness", None, "surprise"]
    stretch = faces[30].stretch
    assert 0.2 < stretch.start_s < 0.55 < stretch.peak_s < 0.95
    assert stretch.decision_ms > 0
    assert recognizer.process_photo(demo[47]).faces[0].label is None


def test_live_a_resting_face_gets_no_expression_and_a_held_one_stays(svm, demo):
    recognizer, rng = edgefer.Recognizer(svm), np.random.default_rng(0)
    resting = play(recognizer, (noisy(demo[5], rng) for _ in range(150)))
    assert {found[0].label for found in resting} == {None}
    arrives_smiling = play(recognizer, demo[41:78])
    assert {found[0].label for found in arrives_smiling} == {None}
    assert play(recognizer, demo[11:39] + [demo[39]] * 600)[-1][0].label == "happiness"


@pytest.mark.parametrize("recipe", ["geometry-svm", "hoghof-svm"])
def test_a_resting_face_is_neutral_with_scores_that_follow_it(recipe, clips, demo, tmp_path):
    data = shutil.copytree(clips, tmp_path / "data")
    for subject in range(3):
        write_video(data / f"neutral/s{subject}/001.mp4", demo[4 * subject : 4 * subject + 4])
    recognizer = edgefer.Recognizer(train(recipe, data))
    still = edgefer.classify(demo[64:72], recognizer)
    assert still.label == "neutral"
    assert 0.5 < still.scores["neutral"] < 0.99
    model = recognizer.model
    follower = model.follow()
    seen = (recognizer.finder.in_photo(f)[0].seen(f, {}) for f in demo[64:72])
    live = [follower.update(model.describe(face), n / 30) for n, face in enumerate(seen)]
    assert {scores.argmax() for scores in live} == {model.neutral}
    assert len({scores.max() for scores in live}) > 1
    smile = model.gauge.signals(model.artifact.arrays["typical_changes"][1])
    none, slight, whole = (model.rest_scores(share * smile) for share in (0, 0.2, 1))
    assert none[1] < slight[1] < whole[1] < whole[model.neutral]


def test_train_then_run_with_the_base_install_alone(clips, demo, tmp_path):
    video = write_video(tmp_path / "unseen.mp4", unseen_video(demo)[:40])
    assert cli("train", "geometry-knn", clips, "-o", tmp_path / "m.efm").returncode == 0
    for name in ("sklearn", "onnx", "matplotlib", "threadpoolctl"):
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    base = os.environ | {"PYTHONPATH": str(tmp_path)}
    finished = cli("run", video, "--model", tmp_path / "m.efm", "--jsonl", "-", env=base)
    face = records(finished.stdout)[30]["faces"][0]
    assert (face["label"], list(face["stretch"])) == (
        "happiness",
        ["start_s", "peak_s", "frames", "decision_ms"],
    )
    assert_one_line(cli("evaluate", "geometry-knn", clips, env=base), 1, "pip install '.[train]'")


def test_unusable_clips_are_listed_and_count_as_misses(clips, tmp_path):
    data = shutil.copytree(clips, tmp_path / "data")
    write_video(data / "anger/s0/wall.mp4", [empty()] * 5)
    (data / "anger/s1/broken.mp4").write_text("no video")
    finished = cli("evaluate", "geometry-svm", data, "--json", "--plot", tmp_path / "matrix.png")
    report = json.loads(finished.stdout)
    assert (report["split"], report["samples"], report["accuracy"]) == ("subject", 11, 9 / 11)
    assert report["confusion"][0] == [3, 0, 0, 2]
    for name in ("wall.mp4", "broken.mp4"):
        assert name in finished.stderr
    assert cv2.imread(str(tmp_path / "matrix.png")).std() > 0


def test_unknown_subjects_are_said(clips, tmp_path):
    rows = [f"{path},{path.parent.parent.name}" for path in sorted(clips.glob("*/*/*.mp4"))]
    (tmp_path / "set.csv").write_text("\n".join(["path,label", *rows]))
    text = cli("evaluate", "geometry-svm", tmp_path / "set.csv").stdout
    for words in ("stratified", "subject of 9 of 9 samples is unknown", "MCC", "95% interval"):
        assert words in text


def test_artifacts_are_scored_on_clips_and_photos(svm, ckplus, clips, faces, tmp_path):
    svm.save(tmp_path / "m.efm")
    assert "these very samples" in evaluate(str(tmp_path / "m.efm"), ckplus)["notes"][0]
    assert evaluate(str(tmp_path / "m.efm"), clips)["accuracy"] == 1
    for label, image in faces.items():
        write_photo(tmp_path / "photos" / label / "a.png", image)
    assert evaluate("default", tmp_path / "photos")["accuracy"] == 1
    with pytest.raises(edgefer.EdgeferError, match="holds photos"):
        train("geometry-svm", tmp_path / "photos")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("train geometry-svm . -o m.efm --set varient=paper", 2, "varient"),
        ("train geometry-svm . -o m.efm --set features=many", 2, "whole number"),
        ("train geometry-svn . -o m.efm", 2, "geometry-svm"),
        ("train geometry-svm . -o sad/ann/1.mp4", 2, ".efm"),
        ("train geometry-svm . -o no/m.efm", 1, "cannot write"),
        ("train geometry-svm . -o m.efm --exclude sad", 1, "one class"),
        ("train geometry-svm . -o m.efm --exclude glad", 2, "glad"),
        ("evaluate geometry-svm .", 1, "too few subjects"),
        ("evaluate default . --plot sad/a.png", 2, "among the data"),
        ("train cnn . --set teacher=sad/../m.efm -o m.efm", 2, "is an input"),
    ],
)
def test_refusals_come_before_any_clip_is_read(tmp_path, arguments, status, cause):
    for name in ("sad/ann/1.mp4", "sad/ann/2.mp4", "wink/ann/1.mp4"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert_one_line(cli(*arguments.split(), cwd=tmp_path), status, cause)


def test_a_run_killed_while_saving_leaves_the_previous_artifact(svm, ckplus, tmp_path):
    svm.save(tmp_path / "m.efm")
    script = "import os, runpy; os.fsync = lambda _: os.kill(os.getpid(), 9);"
    script += "runpy.run_module('edgefer', None, '__main__')"
    command = [
        sys.executable,
        "-c",
        script,
        "train",
        "geometry-tree",
        ckplus,
        "-o",
        tmp_path / "m.efm",
    ]
    assert subprocess.run(command, capture_output=True).returncode == -9
    assert load_artifact(tmp_path / "m.efm").recipe == "geometry-svm"
