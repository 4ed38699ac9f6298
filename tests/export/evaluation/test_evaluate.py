"""Cross-validation must not learn from what it scores, and must score what it reports."""

import shutil

import made_data
import numpy as np
import pytest

from edgefer.export.evaluation.compare import compare
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.recipes.geometry.recipe import GeometryKnn
from edgefer.export.recipes.texture import HogSvm
from edgefer.export.recipes.training import train


def record_folds(monkeypatch, recipe):
    """A list that gets, for each fit, the samples that it learned from and those it scored."""
    folds = []
    fit, scorer = recipe.fit, recipe.scorer

    def recording_fit(self, examples, *others):
        artifact = fit(self, examples, *others)
        artifact.card["fold"] = [example.sample for example in examples], []
        folds.append(artifact.card["fold"])
        return artifact

    def recording_scorer(self, artifact):
        score = scorer(self, artifact)
        scored = artifact.card.pop("fold")[1]
        return lambda example: scored.append(example.sample) or score(example)

    monkeypatch.setattr(recipe, "fit", recording_fit)
    monkeypatch.setattr(recipe, "scorer", recording_scorer)
    return folds


def test_shuffled_labels_score_near_chance(tmp_path, shapes):
    """A nearest neighbour that had seen the tested clips would get every one right."""
    data = made_data.write_ckplus(tmp_path, shapes, subjects=20)
    settings = ["folds=2", "features=20"]
    assert evaluate("geometry-knn", data, None, settings)["accuracy"] > 0.9
    files = sorted(data.glob("Emotion/*/*/*.txt"))
    shuffled = np.random.default_rng(0).permutation([path.read_text() for path in files])
    for path, label in zip(files, shuffled, strict=True):
        path.write_text(label)
    assert evaluate("geometry-knn", data, None, settings)["accuracy"] < 0.55


@pytest.mark.parametrize(
    ("run", "fold_count", "scored_count"),
    [
        (lambda data: evaluate("geometry-knn", data, None, ["folds=3", "features=9"]), 3, 18),
        (lambda data: evaluate("geometry-knn", data, None, ["holdout=0.3", "features=9"]), 1, 6),
        (lambda data: compare(data, ["geometry-knn:features=9"], None, ["folds=2"]), 2, 18),
    ],
    ids=["folds", "holdout", "compare"],
)
def test_fit_never_sees_a_tested_subject(ckplus, monkeypatch, run, fold_count, scored_count):
    folds = record_folds(monkeypatch, GeometryKnn)
    assert run(ckplus)["samples"] == scored_count
    assert len(folds) == fold_count
    assert len({sample.path for _, scored in folds for sample in scored}) == scored_count
    for learned, scored in folds:
        assert len(learned) + len(scored) == 18
        assert not {s.subject for s in learned} & {s.subject for s in scored}


def test_only_a_datasets_training_part_is_learned_from(photos, tmp_path, monkeypatch):
    for part in ("train", "valid", "test"):
        shutil.copytree(photos, tmp_path / part, ignore=shutil.ignore_patterns("*.csv", "[2-8].*"))
    folds = record_folds(monkeypatch, HogSvm)
    evaluate("hog-svm", tmp_path, None, ["test=test"])
    train("hog-svm", tmp_path)
    parts = [[{sample.part for sample in side} for side in fold] for fold in folds]
    assert parts == [[{"train"}, {"test"}], [{"train"}, set()]]


def test_the_seed_chooses_the_folds(ckplus, monkeypatch):
    folds = record_folds(monkeypatch, GeometryKnn)
    for seed in (1, 1, 2):
        evaluate(
            "geometry-knn", ckplus, "stratified", ["holdout=0.3", "features=9", f"seed={seed}"]
        )
    one, same, other = (scored for _, scored in folds)
    assert one == same != other
