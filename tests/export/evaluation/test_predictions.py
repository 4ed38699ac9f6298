"""What `evaluate` says about each sample and subject, and about the labels of `run`."""

import json
import shutil
from collections import Counter

import pytest
from support import cli, empty, records, write_video

from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.recipes.training import train


@pytest.fixture(scope="module")
def table(clips, tmp_path_factory):
    """The made clips under a label CSV, with one wrong label and one clip without a face."""
    data = shutil.copytree(clips, tmp_path_factory.mktemp("study") / "pilot")
    write_video(data / "anger/s0/wall.mp4", [empty()] * 5)
    rows = [f"{p},{p.parts[-3]},{p.parts[-2]}" for p in sorted(data.glob("*/*/*.mp4"))]
    rows[-1] = rows[-1].replace(",surprise,", ",驚き,")
    (data / "wave-2.csv").write_text("\n".join(["path,label,subject", *rows]), "utf-8")
    return data / "wave-2.csv"


def test_json_has_each_prediction_and_subject_and_no_library_speaks(table, tmp_path):
    # Matplotlib's font lacks the label's characters, and it warns about that.
    finished = cli("evaluate", "default", table, "--json", "--plot", tmp_path / "p.svg")
    report = json.loads(finished.stdout)
    assert len(finished.stderr.splitlines()) == 2, finished.stderr
    assert "default on wave-2.csv: 10 samples" in (tmp_path / "p.svg").read_text("utf-8")
    first, wall, *_, mislabelled = report["predictions"]
    assert first["path"].endswith("anger/s0/001.mp4")
    assert [first[key] for key in ("subject", "label", "guess", "problem")] == [
        "s0", "anger", "anger", None,
    ]  # fmt: skip
    assert sum(first["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert (wall["guess"], wall["live_guess"], wall["scores"]) == (None, None, {})
    assert (mislabelled["label"], mislabelled["live_guess"]) == ("驚き", "surprise")
    by_subject = {name: (s["samples"], s["accuracy"]) for name, s in report["per_subject"].items()}
    assert by_subject == {"s0": (4, 3 / 4), "s1": (3, 1), "s2": (3, 2 / 3)}
    assert (report["live_accuracy"], report["live_agreement"]) == (0.8, 1)


def test_a_card_names_the_dataset_without_its_path(table, ckplus):
    assert train("geometry-knn", table, ["features=9"]).card["data"] == "wave-2.csv"
    assert train("geometry-knn", table.parent, ["features=9"]).card["data"] == "pilot"
    assert train("geometry-knn", ckplus, ["features=9"]).card["data"] == "CK+ landmark files"


@pytest.mark.parametrize("model", ["default", "geometry"])
def test_the_live_guess_is_what_run_shows_in_the_second_half(model, demo, tmp_path):
    """The smile is the clip's peak, but the face rests for most of the second half."""
    video = write_video(tmp_path / "happiness/ann/1.mp4", demo[10:76] + demo[66:76] * 4)
    shown = records(cli("run", video, "--model", model, "--jsonl", "-").stdout)
    labels = Counter(row["faces"][0]["label"] for row in shown[len(shown) // 2 :])
    (prediction,) = evaluate(model, tmp_path)["predictions"]
    assert prediction["guess"] == "happiness"
    assert prediction["live_guess"] == labels.most_common()[0][0] == "neutral"


def test_playing_can_be_left_out(clips):
    report = evaluate("geometry", clips, None, ["live=no"])
    assert report["live_accuracy"] is None
    assert "live_guess" not in report["predictions"][0]
