"""The recipes that read one picture."""

from dataclasses import replace

import cv2
import made_data
import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp
from support import deep, play

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.models.heads import load_head, matching_pursuit
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.photo.base import shown_frames
from edgefer.export.classical.kernel_heads import fit_rbf
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.training import train
from edgefer.export.recipes.untrained import make_untrained
from edgefer.kernels import VectorTable

LABELS = ["anger", "happiness", "surprise"]
CLASSICAL = ["hog-svm", "lbp-svm", "glcm-svm", "lpq-src"]


def labels_of(artifact, demo):
    recognizer = edgefer.Recognizer(artifact)
    unseen = (demo[made_data.UNSEEN_PHOTOS[label]] for label in LABELS)
    small = (cv2.resize(frame, (320, 240), interpolation=cv2.INTER_AREA) for frame in unseen)
    rng = np.random.default_rng(1)
    return [
        recognizer.process_photo(made_data.noisy(photo, rng, 4)).faces[0].label for photo in small
    ]


@pytest.mark.parametrize("recipe", [*CLASSICAL, "siamese", pytest.param("cnn", marks=deep)])
def test_each_learns_from_photos_and_runs_live(recipe, photos, demo, tmp_path):
    train(recipe, photos, ["epochs=8", "holdout=0"] * (recipe == "cnn")).save(
        path := tmp_path / "m.efm"
    )
    assert labels_of(path, demo) == LABELS
    (face,) = play(edgefer.Recognizer(path), demo[101:110])[-1]
    assert face.label == "surprise"
    assert sum(face.scores.values()) == pytest.approx(1)
    assert 0 < min(face.scores.values()) < max(face.scores.values()) < 1


def test_cached_scores_belong_to_their_engine(photos):
    default, samples = load_artifact("default"), read_dataset(photos).samples[:1]
    small, exact = (
        Extractor(encoder=load_model(default, engine)).extract(samples)[0].features
        for engine in (INT8, FLOAT)
    )
    assert 0 < np.abs(small - exact).max() < 0.1


@pytest.mark.parametrize(
    ("recipe", "length"), [("hog-svm", 8100), ("lbp-svm", 42), ("glcm-svm", 12), ("lpq-src", 256)]
)
def test_the_surveys_descriptors_have_their_lengths(recipe, length, photos):
    arrays = train(recipe, photos, ["variant=paper"]).arrays
    assert length == (arrays["vectors"].shape[1] if "vectors" in arrays else len(arrays["weights"]))


def test_the_default_lbp_leaves_out_orb(photos, demo, monkeypatch):
    monkeypatch.delattr(cv2, "ORB")
    artifact = train("lbp-svm", photos)
    assert len(artifact.arrays["weights"]) == 7 * 7 * 59
    assert labels_of(artifact, demo) == LABELS


def test_clips_teach_with_the_frames_that_show_the_expression(clips, demo):
    assert evaluate("hog-svm", clips)["accuracy"] == 1
    small = np.array(demo[:80])[:, ::4, ::4]
    onset, fading = small[10:50], small[np.r_[[40] * 50, 50:80:4]]
    assert shown_frames(onset, 5).min() > 14
    assert shown_frames(fading, 5).max() <= 50


@pytest.mark.parametrize(
    "setting", ["equalize=clahe", "equalize=histogram", "gamma=0.5", "bilateral=yes"]
)
def test_preprocessing_is_stored_and_applied(setting, photos, demo):
    artifact, plain = train("hog-svm", photos, [setting]), train("hog-svm", photos)
    key, _, value = setting.partition("=")
    assert str(artifact.preprocessing[key]) == value
    assert labels_of(artifact, demo) == LABELS
    models = (artifact, replace(artifact, preprocessing=plain.preprocessing))
    with_it, without = (edgefer.Recognizer(m).process_photo(demo[167]).faces for m in models)
    assert with_it != without


@pytest.mark.parametrize("classes", [2, 5])
def test_the_rbf_head_decides_as_scikit_learn(classes):
    rng = np.random.default_rng(0)
    arrays, predict = fit_rbf(rng.random((80, 6), np.float32), np.arange(80) % classes, 10)
    head, queries = load_head("rbf", arrays | {"sharpness": 1}), rng.random((200, 6), np.float32)
    assert [head(query).argmax() for query in queries] == predict(queries).tolist()


def test_matching_pursuit_takes_what_scikit_learn_takes():
    rng = np.random.default_rng(0)
    table, query = VectorTable(rng.integers(-127, 128, (300, 64))), rng.normal(size=64) / 8
    atoms = table.vectors / np.linalg.norm(table.vectors, axis=1, keepdims=True)
    expected = orthogonal_mp(atoms.T, query, n_nonzero_coefs=30).nonzero()[0]
    assert sorted(matching_pursuit(table, query)) == expected.tolist()


def test_siamese_references_and_thresholds_are_set_by_label(photos, demo):
    artifact = train("siamese", photos, ["references=2,Happy:1", "threshold=0.6,anger:1"])
    assert artifact.card["references"] == {"anger": 2, "happiness": 1, "surprise": 2}
    assert artifact.arrays["references"].shape == (5, 1152)
    assert labels_of(artifact, demo) == [None, "happiness", "surprise"]
    assert "no reference" in edgefer.classify([demo[167]] * 3, edgefer.Recognizer(artifact)).reason
    with pytest.raises(edgefer.UsageError, match="names wink"):
        train("siamese", photos, ["threshold=wink:0.5"])


def test_the_papers_siamese_heads_learn_with_adam(photos, demo, monkeypatch):
    monkeypatch.setattr("edgefer.export.recipes.siamese.heads.PAIRS", 100)
    monkeypatch.delattr("edgefer.export.recipes.siamese.heads.LogisticRegression")
    artifact = train(
        "siamese", photos, ["variant=paper", "backbone=embedded", "augment=no", "holdout=0"]
    )
    assert labels_of(artifact, demo) == LABELS


def test_siamese_drops_near_duplicates_and_has_a_held_out_recall(photos):
    card = train("siamese", photos).card
    assert card["near_duplicates_dropped"] > 9
    assert card["inner_recall"] == dict.fromkeys(LABELS, 1)
    assert card["split"] == "inner hold-out, by subject"


def test_siamese_reports_pairs_and_all_heads(photos):
    report = evaluate("siamese", photos)
    assert report["accuracy"] == 1
    assert {label: row["pairs"] for label, row in report["pairs"].items()} == dict.fromkeys(
        LABELS, 18
    )
    assert min(row["accuracy"] for row in report["pairs"].values()) > 0.9


def test_a_holdout_scores_only_its_share(photos):
    report = evaluate("hog-svm", photos, "stratified", ["holdout=0.3"])
    assert (report["samples"], report["folds"]) == (9, 1)


def test_a_datasets_own_parts_are_a_split(tmp_path, faces, demo):
    learned = {label: faces[label] for label in LABELS}
    unseen = {label: demo[number] for label, number in made_data.UNSEEN_PHOTOS.items()}
    for part, shown, count in (("train", learned, 2), ("test", unseen, 1)):
        (made_data.write_photos(tmp_path / part, shown, 2, count) / "labels.csv").unlink()
    report = evaluate("hog-svm", tmp_path, None, ["test=test"])
    assert (report["samples"], report["split"], report["accuracy"]) == (6, "test", 1)


@deep
def test_the_embedded_network_is_read_back_whole():
    import torch

    from edgefer.export.deep.embedded_start import embedded_network

    default, picture = (
        load_artifact("default"),
        np.random.default_rng(0).integers(0, 256, (1, 48, 48), np.uint8),
    )
    expected = FLOAT.load(default, "expression")(picture)[:8] + default.arrays["logit_offsets"]
    own = embedded_network(default.labels[::-1])(torch.from_numpy(picture[None]).float())
    np.testing.assert_allclose(own[0].tolist(), expected[::-1], atol=1e-3)


@deep
def test_cnn_learns_labels_of_ones_own_and_caches_no_picture(tmp_path, faces, demo, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shown = {"grr": faces["anger"], "grin": faces["happiness"], "gasp": faces["surprise"]}
    data = made_data.write_photos(tmp_path / "data", shown)
    assert labels_of(train("cnn", data, ["epochs=30", "batch=16", "holdout=0"]), demo) == list(
        shown
    )
    assert not list(tmp_path.glob("cache/edgefer/faces/*"))
    with pytest.raises(edgefer.UsageError, match="teacher has no label gasp"):
        train("cnn", data, ["teacher=default"])


@deep
def test_a_teacher_and_votes_change_what_is_learned(photos):
    from edgefer.export.datasets.dataset import Sample
    from edgefer.export.features.extraction import Example
    from edgefer.export.recipes.networks import _target

    plain, taught = (
        train("cnn", photos, ["epochs=2", "holdout=0", *more]) for more in ([], ["teacher=default"])
    )
    assert plain.networks != taught.networks
    voted = Sample(photos, "anger", votes=np.array([6, 2, 0, 0, 2, 0, 0, 0]))
    assert _target(Example(voted, None, None), LABELS, 0.05).tolist() == [0.75, 0.25, 0]


@deep
def test_the_small_resnet_learns_from_scratch(photos, demo):
    settings = ["variant=paper", "size=32", "epochs=100", "batch=16", "rate=0.005", "holdout=0"]
    assert labels_of(train("cnn", photos, settings), demo) == LABELS


@deep
def test_cnn_fine_tunes_a_timm_backbone(photos, demo, monkeypatch):
    import timm

    create = timm.create_model  # the suite downloads nothing
    monkeypatch.setattr(timm, "create_model", lambda n, **o: create(n, **o | {"pretrained": False}))
    settings = ["backbone=test_resnet", "size=64", "epochs=60", "batch=16", "rate=0.003"]
    artifact = train("cnn", photos, [*settings, "holdout=0"])
    assert labels_of(artifact, demo) == LABELS
    assert artifact.preprocessing == {"size": 64}
    assert "expression.int8.onnx" in artifact.networks
    with pytest.raises(edgefer.UsageError, match="timm model's name"):
        make_untrained("cnn", ["backbone=resnet18.nonsense"])
