"""The survey's deep methods. Most tests stay in PyTorch, because an export takes seconds."""

import logging
from dataclasses import replace

import made_data
import numpy as np
import pytest
from support import cli, deep, play

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.demo import demo_faces
from edgefer.edge.models.photo.network import LANDMARK_STEPS
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.training import train

pytestmark = deep
LABELS = list(EXPRESSIONS)
# The survey's input size, optimizer, rate, batch, epochs and trainable parameters.
SURVEY = {
    "cnn": (120, "Adam", 2.5e-4, 32, 100, 57.91e3),
    "ada-df": (120, "Adam", 1e-3, 64, 100, 22.05e6),
    "cnn-sift": (120, "Adam", 1e-3, 64, 100, 7.48e6),
    "emonext": (224, "AdamW", 1e-4, 32, 100, 30.57e6),
    "fergcn": (120, "Adam", 1e-3, 32, 100, 4872),
    "gabor-cnn": (90, "SGD", 5e-3, 64, 200, 4.438e6),
    "resemotenet": (120, "SGD", 1e-3, 16, 100, 80.24e6),
    "poster": (224, "SharpnessAwareAdam", 4e-5, 32, 200, 71.8e6),
}


def prepared(name, *assignments):
    recipe = find_recipe(name)
    return recipe, recipe.settings_type.parse(assignments)


@pytest.mark.parametrize("name", SURVEY)
def test_a_paper_variant_has_the_surveys_size_and_settings(name):
    import torch

    recipe, settings = prepared(name, "variant=paper")
    *expected, parameters = SURVEY[name]
    with torch.device("meta"):  # No memory is filled.
        network = recipe.build(replace(settings, untrained=True), LABELS)
    optimizer = recipe.optimizer(network, settings)
    (rate,) = {group["lr"] for group in optimizer.param_groups}
    size, kind = recipe.input_size(settings), type(optimizer).__name__
    assert [size, kind, rate, settings.batch, settings.epochs] == expected
    trainable = sum(p.numel() for p in network.parameters() if p.requires_grad)
    assert trainable == pytest.approx(parameters, rel=0.03)


@pytest.mark.parametrize("name", list(SURVEY)[1:])
def test_a_default_variant_starts_as_the_embedded_network_and_all_of_it_learns(name):
    from edgefer.export.deep.embedded_start import embedded_network
    from edgefer.export.deep.loop import predict, take_step

    recipe, settings = prepared(name)
    encoder = recipe.encoder(settings)
    rows = map(encoder.describe, demo_faces(range(0, 42, 40)))
    faces = np.stack([recipe.encoded(row, encoder.artifact) for row in rows])
    network, loss_for = recipe.rehearsal(settings)
    expected = predict(embedded_network(LABELS), faces[..., 0] if faces.ndim == 4 else faces)
    np.testing.assert_allclose(predict(network.eval(), faces), expected, rtol=0.2, atol=0.3)
    optimizer = recipe.optimizer(network.train(), settings)
    for seed in range(3):
        take_step(optimizer, loss_for(8), seed)
    assert [name for name, p in network.named_parameters() if not p.grad.any()] == []


def test_a_network_on_landmarks_is_exported_and_runs_live(photos, demo):
    artifact = train("fergcn", photos, ["epochs=10", "batch=16", "holdout=0"])
    assert "expression.int8.onnx" in artifact.networks
    assert len(artifact.to_bytes()) < 3e6
    assert play(edgefer.Recognizer(artifact), demo[101:110])[-1][0].label == "surprise"


def test_landmarks_follow_the_augmented_picture(monkeypatch):
    from edgefer.export.deep.classifier import TrainingSet

    monkeypatch.setattr("edgefer.export.deep.classifier.roughened", lambda face, rng: face)
    recipe, settings = prepared("fergcn")
    points = recipe.encoder(settings).describe(*demo_faces(range(1)))["landmarks"]
    rows, columns = np.indices((60, 60))
    spot = 255 * np.exp(-((columns - points[36, 0]) ** 2 + (rows - points[36, 1]) ** 2) / 8)
    faces = TrainingSet([spot.astype(np.uint8)], [points], None, None, 48, gives_landmarks=True)
    nearest = set()
    for seed in range(20):
        picture, plane = faces.augmented(0, np.random.default_rng(seed)).transpose(2, 0, 1)
        moved = (plane.ravel()[:136].reshape(68, 2) - 128.0) / LANDMARK_STEPS * 48 + 23.5
        distances = np.hypot(*(moved - np.unravel_index(picture.argmax(), (48, 48))[::-1]).T)
        assert distances.min() < 1
        nearest.add(distances.argmin())
    assert nearest == {36, 45}  # In a mirror, the outer corner of one eye is that of the other.


@pytest.mark.parametrize(("degrees", "bins"), [(0, [0]), (90, [2]), (202.5, [4, 5])])
def test_sift_bins_a_gradient_by_its_direction(degrees, bins):
    import torch

    from edgefer.export.recipes.survey.cnn_sift import DenseSift

    rows, columns = np.indices((48, 48))
    ramp = 2 * (columns * np.cos(np.radians(degrees)) + rows * np.sin(np.radians(degrees)))
    descriptors = DenseSift(48)(torch.tensor(ramp).float()[None, None])[0].numpy()
    expected = np.tile(np.isin(range(8), bins), 16) / np.sqrt(16 * len(bins))
    assert descriptors.shape == (16, 128)
    np.testing.assert_allclose(descriptors[5], expected, atol=1e-3)


def test_gabor_filters_are_fixed_anew_after_training():
    import torch

    from edgefer.export.recipes.survey.gabor_cnn import GaborConvolution

    layer, picture = GaborConvolution(2, 8, 5, 0), torch.rand(1, 2, 9, 9)
    layer.learned.data.fill_(1)
    assert torch.equal(layer(picture), layer.eval()(picture))
    assert torch.allclose(layer.fixed[0, 0], layer.fixed[2, 0].T, atol=1e-6)


def test_ada_df_keeps_an_ambiguous_faces_own_scores():
    import torch

    from edgefer.export.deep.classifier import Batch

    recipe, settings = prepared("ada-df")
    mined = torch.tensor([[0.9, 0.1], [0.7, 0.3], [0.6, 0.4]])
    batch = Batch(None, torch.eye(2)[[0, 0, 1]], 1.0)
    attention = torch.tensor([[0.9], [0.1], [0.9]])
    fused = recipe.build(settings, ["a", "b"]).fused(mined, attention, batch)
    # The class's mean; mostly its own scores; and a smoothed label in place of a wrong mean.
    np.testing.assert_allclose(fused[:, 0], [0.8, 0.72, 0.3], atol=1e-4)


def test_sharpness_aware_adam_steps_by_the_gradient_uphill():
    import torch

    from edgefer.export.deep.loop import take_step
    from edgefer.export.recipes.survey.poster import SharpnessAwareAdam

    weight = torch.ones(1, requires_grad=True)
    take_step(SharpnessAwareAdam([weight], 0.1), lambda rng: weight.square().sum(), 0)
    assert (weight.item(), weight.grad.item()) == pytest.approx((0.9, 2 * 1.05))


def test_a_fine_tuned_default_has_a_recall_a_rest_and_enrols(tmp_path, faces, demo):
    shown = {"neutral": demo[0], "happiness": faces["happiness"], "surprise": faces["surprise"]}
    data = made_data.write_photos(tmp_path / "data", shown)
    artifact = train("cnn", data, ["epochs=4", "batch=16"])
    assert artifact.card["inner_recall"] == dict.fromkeys(shown, 1)
    assert artifact.labels[artifact.arrays["mean_rest"].argmax()] == "neutral"
    (face,) = play(edgefer.Recognizer(artifact), demo[:45])[-1]
    assert (face.label, face.signals["facing"] > 0.5) == ("happiness", True)

    artifact.save(base := tmp_path / "base.efm")
    me = made_data.write_photos(tmp_path / "me", {"neutral": demo[0], "grr": faces["anger"]}, 1)
    assert cli("enroll", me, "--model", base, "-o", tmp_path / "me.efm").returncode == 0
    enrolled = load_artifact(tmp_path / "me.efm")
    assert enrolled.networks == artifact.networks
    unseen = demo[made_data.UNSEEN_PHOTOS["anger"]]
    assert edgefer.Recognizer(enrolled).process_photo(unseen).faces[0].label == "grr"
    refused = cli("enroll", me, "--model", tmp_path / "me.efm", "-o", tmp_path / "again.efm")
    assert "nobody can be enrolled on" in refused.stderr


@pytest.mark.parametrize(
    ("name", "setting", "free_mb"), [("cnn", "batch=4096", 200), ("hog-svm", "variant=paper", 1e-3)]
)
def test_a_run_that_cannot_fit_is_refused_at_once(name, setting, free_mb, photos, monkeypatch):
    monkeypatch.setattr("edgefer.export.recipes.recipe.available_memory_mb", lambda: free_mb)
    monkeypatch.delattr("edgefer.export.features.extraction.Extractor.extract")
    with pytest.raises(edgefer.UsageError, match=r"needs about [\d.]+ GB of memory.*lower --set"):
        train(name, photos, [setting])


def test_a_long_run_says_so_before_it_starts(photos, monkeypatch, caplog):
    monkeypatch.setattr("edgefer.export.deep.forecast.step_seconds", lambda *_: 0.18)
    monkeypatch.delattr("edgefer.export.features.extraction.Extractor.extract")
    with pytest.raises(AttributeError, match="extract"), caplog.at_level(logging.WARNING):
        train("cnn", photos, ["epochs=100000"])
    assert "cnn will train for about 10 hours (200000 batches)" in caplog.text
