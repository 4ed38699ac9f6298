"""Geometry models on made streams of landmarks, through the follower and smoother of `run`."""

from pathlib import Path

import numpy as np
import pytest
from made_data import landmark_clip, spoken_clip
from support import ROOT

from edgefer.edge.artifact import load_artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.loading import load_model
from edgefer.edge.pipeline.smoothing import Smoother
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Example
from edgefer.export.recipes.registry import find_recipe

LABELS = ["anger", "happiness", "neutral", "surprise"]
FPS = 30
MAX_DELAY = round(0.7 * FPS)


def fitted(make_clip, shapes):
    rng = np.random.default_rng(0)
    examples = []
    for subject in range(6):
        for label in LABELS:
            clip = make_clip(shapes, label, subject, rng)
            sample = Sample(Path(f"{label}{subject}"), label, str(subject))
            examples.append(Example(sample, clip, np.arange(len(clip)) / FPS))
    recipe = find_recipe("geometry-svm")
    return load_model(recipe.fit(examples, recipe.settings_type.parse(), None), Engine())


@pytest.fixture(scope="module")
def posed(shapes):
    return fitted(landmark_clip, shapes)


@pytest.fixture(scope="module")
def speech(shapes):
    return fitted(spoken_clip, shapes)


@pytest.fixture(scope="module")
def stored():
    return load_model(load_artifact(ROOT / "tests/format1/geometry-svm.efm"), Engine())


@pytest.fixture(params=["posed", "speech", "stored"])
def model(request):
    return request.getfixturevalue(request.param)


def stream(shapes, *holds):
    """Each label is held for its number of frames, and changes into the next within four."""
    steps = np.stack([shapes[label] for label, frames in holds for _ in range(frames)])
    padded = np.concatenate([steps[:1].repeat(3, axis=0), steps])
    smooth = np.mean([padded[lag : lag + len(steps)] for lag in range(4)], axis=0)
    noise = np.random.default_rng(1).normal(0, 0.001, smooth.shape)
    return (200 * (smooth + noise) + 300).astype(np.float32)


def live_labels(model, clip, fps=FPS):
    follower = model.follow()
    smoother = Smoother()
    labels = []
    for number, landmarks in enumerate(clip):
        scores = follower.update(landmarks, number / fps)
        label = None if scores is None else model.labels[smoother.update(scores, number / fps)[1]]
        labels.append(label)
    return labels


def test_the_recipe_tells_speech_from_poses(posed, speech, stored):
    assert [each.reads_speech for each in (posed, speech, stored)] == [False, True, False]


@pytest.mark.parametrize("fps", [30, 15])
@pytest.mark.parametrize("label", LABELS)
def test_speech_that_never_holds_still_is_named(speech, shapes, label, fps):
    clip = spoken_clip(shapes, label, 50, np.random.default_rng(1))[:: FPS // fps]
    assert speech.name_scores(speech.score_clip(clip, np.arange(len(clip)) / fps))[0] == label
    assert set(live_labels(speech, clip, fps)[len(clip) // 2 :]) == {label}


def test_an_expression_that_never_holds_still_is_named(model, shapes):
    laugh = spoken_clip(shapes, "happiness", 50, np.random.default_rng(1))
    clip = np.concatenate([stream(shapes, ("neutral", 15)), laugh])
    assert set(live_labels(model, clip)[15 + MAX_DELAY :]) == {"happiness"}


def test_each_change_shows_in_time_and_stays(model, shapes):
    holds = ["neutral", "happiness", "surprise", "anger", "neutral", "surprise"]
    labels = live_labels(model, stream(shapes, *((label, 150) for label in holds)))
    for place, label in enumerate(holds):
        expected = label if label in model.labels else None
        assert set(labels[150 * place + MAX_DELAY : 150 * (place + 1)]) == {expected}, place


def test_a_resting_face_that_moves_about_gets_no_expression(model, shapes):
    clip = stream(shapes, ("neutral", 200))
    sway = np.sin(np.arange(200) / 6)[:, None, None]
    clip = (clip * (1 + 0.2 * sway) + 0.15 * sway * clip[..., ::-1] * (1, -1)).astype(np.float32)
    assert set(live_labels(model, clip)) == {"neutral" if model.neutral else None}


def test_a_face_that_arrives_smiling_is_not_called_neutral_until_it_relaxes(model, shapes):
    clip = stream(shapes, ("happiness", 60), ("neutral", 60), ("happiness", 30))
    assert model.score_clip(clip[:60], np.arange(60) / FPS) is None
    labels = live_labels(model, clip)
    assert set(labels[:60]) == {None}
    assert set(labels[60 + MAX_DELAY : 120]) == {"neutral" if model.neutral else None}
    assert labels[-1] == "happiness"


def test_a_slight_expression_after_a_far_larger_one_is_not_taken_for_rest(posed, shapes):
    rest = shapes["neutral"]
    scaled = shapes | {"surprise": rest + 5 * (shapes["surprise"] - rest)}
    clip = stream(scaled, ("neutral", 15), ("surprise", 30), ("anger", 40))
    assert set(live_labels(posed, clip)[45 + MAX_DELAY :]) == {"anger"}


def test_lips_that_tremble_are_not_speech(speech, shapes):
    clip = stream(shapes, ("neutral", 90))
    clip[:, [55, 56, 57, 58, 59, 65, 66, 67], 1] += 3 * (np.arange(90) // 4 % 2)[:, None]
    follower = speech.follow()
    for number, landmarks in enumerate(clip):
        follower.update(landmarks, number / FPS)
        assert follower.stretch is None


def test_a_model_of_speech_sees_a_broad_smile_that_its_classifier_misses(speech, shapes):
    sure_of_neutral = np.eye(len(LABELS))[speech.neutral]
    assert speech.holds_expression(shapes["happiness"], sure_of_neutral)
    assert not speech.holds_expression(shapes["neutral"], sure_of_neutral)
