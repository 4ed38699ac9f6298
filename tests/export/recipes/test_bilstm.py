import os

import numpy as np
import pytest
from made_data import UNSEEN, UNSEEN_MOMENTS, unseen_clip, unseen_video
from support import deep, empty, play

import edgefer
from edgefer.edge.artifact import Artifact
from edgefer.edge.engines.engine import INT8, Engine
from edgefer.edge.models.sequence.bilstm.encoder import SHAPE_LENGTH
from edgefer.export.evaluation.compare import compare
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.recipes.bilstm.nca import fit_nca, fit_regularized_nca
from edgefer.export.recipes.bilstm.settings import BiLstmSettings
from edgefer.export.recipes.bilstm.streams import converter
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.training import train
from edgefer.export.recipes.untrained import make_untrained

pytestmark = deep
QUICK = ["epochs=30", "batch=8"]
SMALL_PAPER = ["variant=paper", "backbone=embedded", "hidden=16", "rate=0.01", *QUICK]
# On nine clips, what the paper's NCA makes of appearance depends on the seed.
PAPER_ON_DISTANCES = [*SMALL_PAPER, "streams=distances"]


@pytest.fixture(scope="module", autouse=True)
def _quick_nca():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("edgefer.export.recipes.bilstm.nca.MAX_FRAMES", 200)
        yield


@pytest.fixture(scope="module", params=[QUICK, PAPER_ON_DISTANCES], ids=["default", "paper"])
def trained(request, clips):
    return edgefer.Recognizer(train("bilstm", clips, request.param))


def test_clips_are_named_and_the_artifact_is_small(trained, demo):
    labels = [edgefer.classify(unseen_clip(demo, label), trained).label for label in UNSEEN]
    assert labels == list(UNSEEN)
    assert len(trained.model.artifact.to_bytes()) < 3e6


def test_short_long_and_broken_clips_give_sound_results(trained, demo):
    smile = unseen_clip(demo, "happiness")
    slow = (frame for frame in smile for _ in range(70))
    for clip in (smile[::4], slow, smile[:8] + [empty()] * 3 + smile[11:]):
        assert edgefer.classify(clip, trained).label == "happiness"
    for clip in (smile[:1], smile[:1] * 30):
        assert "does not move" in edgefer.classify(clip, trained).reason
    assert "no face" in edgefer.classify([empty()] * 5, trained).reason


def test_live_a_window_slides_and_rest_gets_no_label(trained, demo, monkeypatch):
    encoder, looks = trained.model._encoder, []
    look = encoder._appearance
    monkeypatch.setattr(
        encoder, "_appearance", lambda face: looks.append(face.time_s) or look(face)
    )
    trained.reset()
    labels = [faces[0].label for faces in play(trained, unseen_video(demo))]
    assert {n: labels[n] for n in UNSEEN_MOMENTS} == UNSEEN_MOMENTS
    assert len(set(looks)) == len(looks) > 25


def test_training_is_seeded(clips):
    one, same, other = (
        train("bilstm", clips, ["epochs=2", f"seed={n}"]).digest() for n in (1, 1, 2)
    )
    assert one == same != other


@pytest.mark.parametrize(
    ("streams", "width"), [("raw", 20), ("raw,distances", 46), ("distances", 26), ("mesh+raw", 40)]
)
def test_streams_are_switched_and_nca_is_in_the_backbone(clips, faces, streams, width):
    settings = [*SMALL_PAPER, "epochs=1", f"streams={streams}"]
    recognizer = edgefer.Recognizer(train("bilstm", clips, settings), precision="int8")
    seen = recognizer.finder.in_photo(faces["neutral"])[0].seen(faces["neutral"], {})
    features = recognizer.model.describe(seen)
    assert len(features) == SHAPE_LENGTH + width
    encoder = find_recipe("bilstm").encoder(BiLstmSettings.parse(settings))
    unreduced = encoder.describe(seen._replace(memory={}))
    as_in_training = converter(recognizer.model.artifact)(unreduced[None])[0]
    np.testing.assert_allclose(features, as_in_training, rtol=0.01, atol=0.02)


def test_it_is_cross_validated(clips):
    assert evaluate("bilstm", clips, None, PAPER_ON_DISTANCES)["accuracy"] > 0.75
    with pytest.raises(edgefer.UsageError, match="some of raw,distances,mesh"):
        evaluate("bilstm", clips, None, ["streams=sound"])


@pytest.mark.skipif(not os.environ.get("EDGEFER_TEST_FACEMESH"), reason="needs FaceMesh")
def test_the_papers_mesh_has_468_points_and_needs_facemesh(clips, demo):
    choice = f"facemesh:{os.environ['EDGEFER_TEST_FACEMESH']}"
    artifact = train("bilstm", clips, [*SMALL_PAPER, f"landmarker={choice}"])
    assert artifact.arrays["edges"].max() == 467
    assert edgefer.classify(
        unseen_clip(demo, "happiness"), edgefer.Recognizer(artifact, landmarker=choice)
    ).label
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
    from edgefer.export.deep.convert.recurrent import export_recurrent
    from edgefer.export.recipes.bilstm.network import train_bilstm

    rng = np.random.default_rng(0)
    clips = rng.normal(3, 2, (12, 9, 20))
    projection = rng.normal(size=(20, 5)).astype(np.float32)
    settings = BiLstmSettings(hidden=6, layers=layers, shortcut=shortcut, rate=1e-2, epochs=5)
    data = clips, np.arange(12) % 3
    network, _ = train_bilstm(settings, data, None, np.full(20, 0.5), projection)
    networks = export_recurrent("bilstm", network, (9, 20), keep_float=True)
    assert networks["bilstm.int8.onnx"].count(b"DynamicQuantizeLSTM") == layers
    artifact = Artifact("", "", networks=networks)
    expected = network.logits(clips)
    for precision, tolerance in (("float", 0.002), ("int8", 0.06)):
        run = Engine(precision=precision).load(artifact, "bilstm")
        own = [run(clip.astype(np.float32)) for clip in clips]
        np.testing.assert_allclose(own, expected, atol=tolerance * np.abs(expected).max())


def test_the_papers_nca_uses_features_outside_the_principal_components(monkeypatch):
    monkeypatch.setattr("edgefer.export.recipes.bilstm.nca.PRINCIPAL_COMPONENTS", 2)
    labels = np.arange(300) % 2
    clips = np.random.default_rng(0).normal(size=(300, 1, 3)) * [3, 3, 0.1]
    clips[..., 2] += labels[:, None]

    def gap(fit):
        reduced = clips[200:, 0] @ fit(clips[:200], labels[:200], 2, 0)[0]
        return np.abs(reduced[1::2].mean(axis=0) - reduced[::2].mean(axis=0)).max()

    assert gap(fit_regularized_nca) < 0.5 < 1 < gap(fit_nca)


def test_nca_finds_a_quiet_direction_that_tells_the_classes_apart():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    clips = rng.normal(size=(200, 5, 6)) * [3, 3, 1, 1, 1, 0.2]
    clips[..., 5] += 2 * labels[:, None]
    weights, bias = fit_regularized_nca(clips, labels, 2, 0)
    reduced = clips.mean(axis=1) @ weights + bias
    assert np.abs(reduced[labels == 1].mean(axis=0) - reduced[labels == 0].mean(axis=0)).max() > 1
