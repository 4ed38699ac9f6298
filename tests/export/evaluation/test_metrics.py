import numpy as np
import pytest
from sklearn import metrics

from edgefer.export.evaluation.metrics import summarize


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truths = rng.choice(list("abc"), 200)
    guesses = np.where(rng.random(200) < 0.6, truths, rng.choice(list("abcd"), 200))
    report = summarize(truths.tolist(), guesses.tolist())
    assert (
        report["accuracy_interval"][0]
        < metrics.accuracy_score(truths, guesses)
        == report["accuracy"]
    )
    for label, figures in report["per_class"].items():
        true, guessed = truths == label, guesses == label
        scorers = (metrics.precision_score, metrics.recall_score, metrics.f1_score)
        expected = [true.sum(), *(scorer(true, guessed) for scorer in scorers)]
        expected += [
            metrics.recall_score(~true, ~guessed),
            metrics.matthews_corrcoef(true, guessed),
        ]
        assert list(figures.values()) == pytest.approx(expected)


def test_the_interval_is_wilsons_and_mean_recall_weighs_classes_alike():
    report = summarize(["a"] * 8 + ["b"] * 2, ["a"] * 8 + ["a", None])
    assert report["accuracy_interval"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    assert (report["accuracy"], report["mean_recall"]) == (0.8, 0.5)
    assert report["confusion"] == [[8, 0, 0], [1, 0, 1]]
