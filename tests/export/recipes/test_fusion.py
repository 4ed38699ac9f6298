import json

import numpy as np
import pytest
from made_data import UNSEEN, UNSEEN_MOMENTS, unseen_clip, unseen_video
from support import assert_one_line, cli, deep, empty, placed, play

import edgefer
from edgefer.edge.artifact import Artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.sequence.fusion import encoder
from edgefer.edge.models.sequence.fusion.head_movement import head_movement
from edgefer.edge.models.sequence.fusion.model import compact_bilinear
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.fusion.settings import LstmSettings
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.training import train
from edgefer.export.recipes.untrained import make_untrained

STEPS = np.random.default_rng(0).normal(3, 2, (12, 16, 20)).astype(np.float32)
SETUPS = {
    "hoghof-svm": ("hoghof-svm", []),
    "hoghof-svm as the paper": ("hoghof-svm", ["variant=paper"]),
    "vgg-lstm": ("vgg-lstm", []),
    "fusion": ("fusion", []),
    "bilinear fusion": ("fusion", ["fusion=bilinear"]),
}


@pytest.fixture(
    scope="module", params=[n if "svm" in n else pytest.param(n, marks=deep) for n in SETUPS]
)
def trained(request, clips):
    recipe, settings = SETUPS[request.param]
    return edgefer.Recognizer(train(recipe, clips, settings))


@pytest.fixture(scope="module")
def hoghof(clips):
    return edgefer.Recognizer(train("hoghof-svm", clips))


def test_clips_are_named_and_the_artifact_is_small(trained, demo):
    labels = [edgefer.classify(unseen_clip(demo, label), trained).label for label in UNSEEN]
    assert labels == list(UNSEEN)
    assert len(trained.model.artifact.to_bytes()) < 5e6


def test_short_slow_and_broken_clips_give_sound_results(trained, demo):
    smile = unseen_clip(demo, "happiness")
    for clip in (
        smile[::4],
        [smile[0], smile[-1]],
        [frame for frame in smile[::2] for _ in range(4)],
        smile[:8] + [empty()] * 3 + smile[11:],
        [frame[:, 290:] for frame in smile],
    ):
        result = edgefer.classify(clip, trained)
        assert result.label == "happiness"
        assert sum(result.scores.values()) == pytest.approx(1)
    for clip in (smile[:1], smile[:1] * 30):
        assert "does not move" in edgefer.classify(clip, trained).reason


def test_live_each_frame_is_described_once(hoghof, demo, monkeypatch):
    calls, flow = [], encoder._flow_between
    monkeypatch.setattr(encoder, "_flow_between", lambda *a: calls.append(1) or flow(*a))
    hoghof.reset()
    labels = [faces[0].label for faces in play(hoghof, unseen_video(demo))]
    assert {n: labels[n] for n in UNSEEN_MOMENTS} == UNSEEN_MOMENTS
    assert len(calls) == len(labels) - 1


@deep
def test_fusion_on_speech_reads_the_head_and_embeds_a_frame_once(clips, demo, monkeypatch):
    recognizer = edgefer.Recognizer(train("fusion", clips, ["speech=yes", "epochs=0"]))
    model = recognizer.model
    assert len(model.artifact.arrays["weights"]) % 64 == 12
    assert "the network of `default` and has its terms" in model.artifact.card["terms"]
    embedded = []
    backbone = model._encoder._backbone
    monkeypatch.setattr(model._encoder, "_backbone", lambda f: embedded.append(1) or backbone(f))
    smile = unseen_clip(demo, "happiness")
    assert play(recognizer, smile + smile[-1:] * 10)[-1][0].label == "happiness"
    assert 0 < len(embedded) <= 28


def test_head_movement_is_free_of_size_and_frame_rate(shapes):
    def movement(size, fps, nod):
        times_s = np.arange(3 * fps) / fps
        shifts = nod * np.sin(4 * times_s)[:, None, None] * (0, 1)
        return head_movement((size * (shapes["neutral"] + shifts)).astype(np.float32), times_s)

    nodding = movement(100, 30, 0.1)
    np.testing.assert_allclose(movement(250, 12, 0.1), nodding, atol=0.1)
    assert np.flatnonzero(nodding > movement(100, 30, 0) + 0.1).tolist() == [3, 9]


def test_a_moving_head_is_no_flow(hoghof, faces, demo):
    def net_flow(frames):
        memory = {}
        for frame in frames:
            landmarks = hoghof.process_photo(frame).faces[0].landmarks
            bins = hoghof.model.describe(SeenFace(frame, landmarks, memory))["flow"].reshape(
                16, 2, 6
            )
        return np.abs(bins[:, 0] - bins[:, 1]).sum()

    swaying = [placed(faces["neutral"], (200 + 12 * n, 240), degrees=n) for n in range(12)]
    assert net_flow(swaying) < net_flow(demo[20:32]) / 2


def test_the_paper_has_4096_values(hoghof):
    assert hoghof.model.artifact.arrays["weights"].shape == (3072 + 1024, 3)


def test_compact_bilinear_pooling_sketches_the_outer_product():
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=13), rng.normal(size=7)
    bins, signs = rng.integers(31, size=20), rng.choice([-1, 1], 20)
    places = np.add.outer(bins[:13], bins[13:]) % 31
    products = np.outer(one * signs[:13], other * signs[13:])
    expected = np.bincount(places.ravel(), products.ravel(), 31)
    np.testing.assert_allclose(compact_bilinear(one, other, bins, signs, 31), expected, atol=1e-12)


def small_lstm(seed):
    from edgefer.export.recipes.fusion.network import train_lstm

    settings = LstmSettings(seed=seed, lstm_widths=(24, 16), dense_widths=(12, 8), rate=1e-2)
    return train_lstm(settings, STEPS, np.arange(12) % 2, 2)


@deep
def test_the_seed_also_chooses_the_lstms_batches(monkeypatch):
    from edgefer.export.deep.loop import seeded

    monkeypatch.setattr("edgefer.export.recipes.fusion.network.seeded", lambda _: seeded(0))
    one, same, other = (small_lstm(seed).vectors(STEPS).tolist() for seed in (1, 1, 2))
    assert one == same != other


@deep
def test_the_exported_lstm_computes_what_pytorch_does():
    from edgefer.export.deep.convert.recurrent import export_recurrent

    network = small_lstm(seed=0)
    networks = export_recurrent("lstm", network, (16, 20), keep_float=True)
    assert networks["lstm.int8.onnx"].count(b"DynamicQuantizeLSTM") == 2
    artifact = Artifact("", "", networks=networks)
    expected = network.vectors(STEPS)
    for precision, tolerance in (("float", 0.002), ("int8", 0.05)):
        run = Engine(precision=precision).load(artifact, "lstm")
        np.testing.assert_allclose(list(map(run, STEPS)), expected, atol=tolerance * expected.max())


@deep
def test_fusion_is_cross_validated_and_its_cache_holds_no_picture(clips, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    report = evaluate("fusion", clips)
    assert (report["accuracy"], report["live_accuracy"]) == (1, 1)
    entries = [np.load(path)["features"].dtype.names for path in tmp_path.glob("edgefer/faces/*")]
    movement = {"moves", "onset", "peak", "liveliness", "spoken"}
    windows = ("", "whole_", "first_half_")
    classified = {window + part for window in windows for part in ("hog_hof", "steps", "head")}
    assert list(map(set, entries)) == [movement | classified] * 9


def test_evaluation_reads_speech_at_the_steps_that_classify_does(clips):
    recipe = find_recipe("hoghof-svm")
    settings = recipe.settings_type.parse(["speech=yes"])
    clip_encoder = recipe.encoder(settings)
    examples = Extractor(encoder=clip_encoder).extract(read_dataset(clips).samples)
    artifact = recipe.fit(examples, settings, clip_encoder)
    recognizer = edgefer.Recognizer(artifact)
    for example in examples[::3]:
        expected = edgefer.classify(example.sample.path, recognizer).scores
        assert recipe.scorer(artifact)(example) == pytest.approx(list(expected.values()), abs=1e-4)


@deep
def test_a_timm_backbone_by_name_and_a_failed_download(clips, monkeypatch):
    import timm

    artifact = make_untrained("vgg-lstm", ["backbone=test_resnet", "clips=16"])
    assert artifact.preprocessing["backbone_size"] == 160
    assert "backbone.int8.onnx" in artifact.networks

    def offline(*_, **__):
        raise OSError("no route\nand more")

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(edgefer.ModelError, match=r"weights of vgg19.tv_in1k \(no route\)"):
        train("vgg-lstm", clips, ["variant=paper"])


@pytest.mark.parametrize(
    "recipe", ["geometry-knn", "hoghof-svm", pytest.param("fusion", marks=deep)]
)
def test_an_untrained_artifact_can_only_be_timed(tmp_path, recipe):
    model = tmp_path / "m.efm"
    finished = cli("train", recipe, "--untrained", "--set", "clips=24", "-o", model)
    assert (finished.returncode, finished.stderr) == (0, "")
    assert_one_line(cli("run", "--demo", "--model", model), 1, "untrained")
    (report,) = json.loads(
        cli("bench", "--model", model, "--seconds", 0, "--json", "--engine", "litert").stdout
    )["models"]
    assert report["untrained"]
    assert report["engine"] == ("onnx" if recipe == "fusion" else "litert")
    assert report["sequence_frames"] == (60 if "geometry" in recipe else 16)
