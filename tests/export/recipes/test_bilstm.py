import logging
import os
from dataclasses import replace

import numpy as np
import pytest
from support import deep, empty, play

import edgefer
from edgefer.edge.engines.engine import INT8, Engine
from edgefer.edge.models.sequence.bilstm.encoder import SHAPE_LENGTH
from edgefer.export.evaluation.compare import compare
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.recipes.bilstm.nca import fit_nca
from edgefer.export.recipes.training import train
from edgefer.export.recipes.untrained import make_untrained

pytestmark = deep
QUICK = ["epochs=30", "batch=8"]
SMALL_PAPER = ["variant=paper", "backbone=embedded", "hidden=16", "rate=0.01", *QUICK]


@pytest.fixture(scope="module", params=[QUICK, SMALL_PAPER], ids=["default", "paper"])
def trained(request, clips):
    return edgefer.Recognizer(train("bilstm", clips, request.param))


def test_clips_are_named_and_the_artifact_is_small(trained, demo):
    labels = [edgefer.classify(demo[start : start + 18], trained).label for start in (16, 76, 136)]
    assert labels == ["happiness", "surprise", "anger"]
    assert len(trained.model.artifact.to_bytes()) < 3e6


def test_short_long_and_broken_clips_give_sound_results(trained, demo):
    smile = demo[16:34]
    slow = (frame for frame in smile for _ in range(70))
    for clip in (smile[::4], slow, smile[:8] + [empty()] * 3 + smile[11:]):
        assert edgefer.classify(clip, trained).label == "happiness"
    for clip in (smile[:1], smile[:1] * 30):
        assert "does not move" in edgefer.classify(clip, trained).reason
    assert "no face" in edgefer.classify([empty()] * 5, trained).reason


def test_live_a_window_slides_and_rest_gets_no_label(trained, demo, monkeypatch):
    encoder, looks = trained.model._encoder, []
    look = encoder._looks
    monkeypatch.setattr(encoder, "_looks", lambda face: looks.append(face.time_s) or look(face))
    trained.reset()
    labels = [faces[0].label for faces in play(trained, demo[:110])]
    assert [labels[n] for n in (10, 40, 75, 100)] == [None, "happiness", None, "surprise"]
    assert len(set(looks)) == len(looks) > 30


def test_training_is_seeded(clips):
    one, same, other = (
        train("bilstm", clips, ["epochs=2", f"seed={n}"]).digest() for n in (1, 1, 2)
    )
    assert one == same != other


@pytest.mark.parametrize(
    ("streams", "width"), [("raw", 20), ("raw,distances", 46), ("distances", 26), ("mesh+raw", 40)]
)
def test_streams_are_switched_and_nca_is_in_the_backbone(clips, faces, streams, width):
    recognizer = edgefer.Recognizer(
        train("bilstm", clips, [*SMALL_PAPER, "epochs=1", f"streams={streams}"])
    )
    seen = recognizer.finder.in_photo(faces["anger"])[0].seen(faces["anger"], {})
    assert len(recognizer.model.describe(seen)) == SHAPE_LENGTH + width


def test_it_is_cross_validated(clips):
    assert evaluate("bilstm", clips, None, SMALL_PAPER)["accuracy"] > 0.75
    with pytest.raises(edgefer.UsageError, match="some of raw,distances,mesh"):
        evaluate("bilstm", clips, None, ["streams=sound"])


@pytest.mark.skipif(not os.environ.get("EDGEFER_TEST_FACEMESH"), reason="needs FaceMesh")
def test_the_papers_mesh_has_468_points_and_needs_facemesh(clips, demo):
    choice = f"facemesh:{os.environ['EDGEFER_TEST_FACEMESH']}"
    artifact = train("bilstm", clips, [*SMALL_PAPER, f"landmarker={choice}"])
    assert artifact.arrays["edges"].max() == 467
    assert edgefer.classify(demo[16:34], edgefer.Recognizer(artifact, landmarker=choice)).label
    assert (
        compare(clips, ["bilstm"], None, [*SMALL_PAPER, f"landmarker={choice}", "holdout=0.3"])[
            "samples"
        ]
        == 3
    )
    with pytest.raises(edgefer.ModelError, match="trained on facemesh"):
        edgefer.Recognizer(artifact)


def test_the_papers_head_has_its_size():
    artifact = make_untrained("bilstm", ["variant=paper", "backbone=embedded", "clips=16"])
    assert artifact.card["head_parameters"] == 8_683_528
    assert len(artifact.networks[INT8.member("bilstm")]) < 9e6


@pytest.mark.parametrize(("layers", "shortcut"), [(2, 0), (1, 8)])
def test_the_exported_head_computes_what_pytorch_does(layers, shortcut):
    from edgefer.export.recipes.bilstm.network import Plan, train_bilstm

    rng = np.random.default_rng(0)
    clips, projection = rng.normal(3, 2, (12, 9, 20)), rng.normal(size=(20, 5)).astype(np.float32)
    plan = Plan(6, layers, shortcut, 0.2, 1e-2, 0.0, 4, 5, 0)
    network, _ = train_bilstm(plan, (clips, np.arange(12) % 3), None, np.full(20, 0.5), projection)
    artifact = replace(
        make_untrained("geometry-tree", ["clips=16"]), networks=network.members(9, keep_float=True)
    )
    expected = network.logits(clips)
    for precision, tolerance in (("float", 0.002), ("int8", 0.06)):
        run = Engine(precision=precision).load(artifact, "bilstm")
        own = [run(clip.astype(np.float32)) for clip in clips]
        np.testing.assert_allclose(own, expected, atol=tolerance * np.abs(expected).max())


def test_nca_finds_a_quiet_direction_that_tells_the_classes_apart():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    clips = rng.normal(size=(200, 5, 6)) * [3, 3, 1, 1, 1, 0.2]
    clips[..., 5] += 2 * labels[:, None]
    weights, bias = fit_nca(clips, labels, 2, 0)
    reduced = clips.mean(axis=1) @ weights + bias
    assert np.abs(reduced[labels == 1].mean(axis=0) - reduced[labels == 0].mean(axis=0)).max() > 1


def _fit_line(checkpoint=None, fail_at=None, early_stop=None):
    import torch

    from edgefer.export.deep import loop

    with loop.seeded(0):
        model = torch.nn.Linear(3, 1)
    calls = []

    def batch_loss(rng):
        calls.append(None)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        return (model(torch.from_numpy(rng.random((4, 3), np.float32))).float() - 1).square().mean()

    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    kept = loop.fit(
        model,
        optimizer,
        batch_loss,
        steps=20,
        checkpoint=checkpoint,
        early_stop=early_stop and early_stop(model),
    )
    return model.weight.tolist(), len(calls), kept


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("edgefer.export.deep.loop.CHECKPOINT_EVERY_S", 0)
    caplog.set_level(logging.INFO, "edgefer")
    with pytest.raises(KeyboardInterrupt):
        _fit_line(tmp_path / "line.pt", fail_at=8)
    assert _fit_line(tmp_path / "line.pt") == (_fit_line()[0], 13, 20)
    assert "resuming from step 7 of 20" in caplog.text


def test_early_stopping_keeps_the_best_weights():
    from edgefer.export.deep.loop import EarlyStop

    losses, seen = iter([3, 1, 2, 2, 2, 0]), []

    def early_stop(model):
        return EarlyStop(lambda: seen.append(model.weight.tolist()) or next(losses), 2, 3)

    assert _fit_line(early_stop=early_stop) == (seen[1], 10, 4)
