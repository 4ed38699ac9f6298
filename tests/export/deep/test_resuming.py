import logging

import pytest
from support import cli, deep

from edgefer.edge.core.errors import ModelError
from edgefer.export.deep.checkpoints import resumable
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.recipes.training import train

pytestmark = deep
QUICK = ["epochs=2", "batch=8"]
ONE_FIT = [*QUICK, "holdout=0"]


@pytest.fixture
def checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "edgefer" / "checkpoints"


def stopped(work, *arguments):
    """The result of work whose command is then interrupted."""
    results = []

    def command():
        with resumable():
            results.append(work(*arguments))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        command()
    return results[0]


def test_finished_folds_are_not_trained_again(photos, checkpoints, caplog):
    caplog.set_level(logging.INFO, "edgefer")
    call = "cnn", photos, "stratified", [*QUICK, "folds=2"]
    first = stopped(evaluate, *call)
    with resumable():
        assert evaluate(*call) == first
    assert caplog.text.count("finished before") == 2
    assert not list(checkpoints.iterdir())


def test_a_damaged_checkpoint_costs_only_its_fit(photos, checkpoints, tmp_path):
    stopped(train, "cnn", photos, ONE_FIT)
    (path,) = checkpoints.iterdir()
    path.write_bytes(path.read_bytes()[:5000])
    finished = cli(
        "train", "cnn", photos, "-o", tmp_path / "m.efm", *(f"--set={s}" for s in ONE_FIT)
    )
    assert finished.returncode == 0
    assert f"{path} is damaged" in finished.stderr
    assert not path.exists()


def test_a_network_that_rounding_spoils_is_kept_unrounded(photos, monkeypatch, caplog):
    def spoiled(*_, **__):
        raise ModelError("it differs")

    monkeypatch.setattr("edgefer.export.deep.convert.networks._int8", spoiled)
    artifact = train("cnn", photos, ONE_FIT)
    assert list(artifact.networks) == ["expression.onnx"]
    assert artifact.card["split"].startswith("none")
    assert "stored unrounded" in caplog.text
