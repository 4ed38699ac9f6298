import json
import shutil

import cv2
import pytest
from support import assert_one_line, cli

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.models.sequence.window import WindowFollower
from edgefer.export.evaluation import compare, evaluate
from edgefer.export.evaluation.comparison_views import print_comparison, save_comparison_picture
from edgefer.export.evaluation.costs import parameter_count


def test_one_table_a_plot_and_a_skipped_recipe(photos, tmp_path):
    names, plot = (
        ["geometry-svm", "hog-svm", "lbp-svm:variant=paper", "default"],
        tmp_path / "p.png",
    )
    finished = cli("compare", photos, *names, "--plot", plot)
    assert finished.returncode == 0, finished.stderr
    assert "skipped geometry-svm" in finished.stderr
    for word in (*names, "3 folds by subject", "95% interval", "happiness", "parameters", "best"):
        assert word in finished.stdout
    assert cv2.imread(str(plot)).std() > 5


def test_json_has_each_figure_and_the_best_comes_first(photos):
    finished = cli(
        "compare",
        photos,
        "siamese:threshold=1,anger:1:augment=no",
        "hog-svm",
        "--json",
        "--set",
        "gamma=2",
    )
    report = json.loads(finished.stdout)
    best, worst = report["results"]
    assert (report["best"], best["accuracy"], best["p_value"]) == ("hog-svm", 1, None)
    assert worst["accuracy"] == 0
    assert worst["p_value"] == pytest.approx(2 * 0.5**27)
    assert best["live_accuracy"] is None
    assert min(best["latency_ms"], best["bytes"], best["parameters"]) > 0


def test_a_winner_that_is_silent_live_shows_it(clips, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(WindowFollower, "update", lambda *_: None)
    report = compare.compare(clips, ["geometry-svm:features=50", "default"])
    live = {row["name"]: (row["accuracy"], row["live_accuracy"]) for row in report["results"]}
    assert live["geometry-svm:features=50"] == (1, 0)
    assert live["default"][1] > 0.6
    print_comparison(report)
    (row,) = (line for line in capsys.readouterr().out.splitlines() if "geometry-svm" in line)
    assert " 0.0% " in row
    save_comparison_picture(report, tmp_path / "p.svg")
    assert "hollow marker" in (tmp_path / "p.svg").read_text()


def test_all_get_the_same_folds(clips, monkeypatch):
    tested, guess = [], evaluate._predictions

    def recording(score, artifact, examples):
        tested.append((artifact.recipe, frozenset(example.sample.path for example in examples)))
        return guess(score, artifact, examples)

    monkeypatch.setattr(evaluate, "_predictions", recording)
    compare.compare(clips, ["geometry-knn", "hog-svm"], "stratified", ["folds=3", "live=no"])
    one, other = (
        {fold for own, fold in tested if own == name} for name in ("geometry-knn", "hog-svm")
    )
    assert len(one) == 3
    assert one == other


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["hog-svm", "hog-smv"], "no recipe hog-smv"),
        (["hog-svm", "--set", "hidden=3"], "has a setting hidden"),
        (["hog-svm:seed=3"], "the same for all"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(photos, arguments, words):
    assert_one_line(cli("compare", photos, *arguments), 2, words)


def test_trained_models_need_no_folds(photos, tmp_path):
    for label in ("anger", "surprise"):
        shutil.copytree(
            photos / label,
            tmp_path / label / "ann" / "x",
            ignore=lambda _, names: sorted(names)[1:],
        )
    report = compare.compare(tmp_path, ["default", "geometry"])
    assert (report["split"], report["samples"], report["skipped"]) == ("none", 2, {})
    assert "Scored as it is" in report["results"][0]["notes"][-1]


def test_mcnemar_with_holms_correction():
    best, close, far = [True] * 10, [False] * 2 + [True] * 8, [False] * 8 + [True] * 2
    assert compare.paired_tests([best, close, far, best]) == pytest.approx([None, 1, 3 / 128, 1])


def test_parameters_are_counted_once_in_any_form():
    networks = load_artifact("landmarker").networks
    counts = [parameter_count(Artifact("", "", networks={k: v})) for k, v in networks.items()]
    assert max(counts) < 1.02 * min(counts)
    assert parameter_count(load_artifact("landmarker")) in counts
