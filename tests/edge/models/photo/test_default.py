"""How `default` learns a face's rest and allows for speech, on made-up logits."""

import numpy as np
import pytest

from edgefer.edge.core.labels import EXPRESSIONS


@pytest.fixture
def model(recognizer):
    return recognizer.model


def features(model, *, yaw=0.0, speaking=0.0, **leads):
    """An average resting face, but with these labels' logits this far ahead of neutral's."""
    logits = model.mean_rest.copy()
    for label, lead in leads.items():
        logits[EXPRESSIONS.index(label)] = logits[EXPRESSIONS.index("neutral")] + lead
    return np.r_[logits, yaw, 0.0, speaking]


def last_label(model, *stages):
    """Each stage is features, and for how many seconds they are shown."""
    follower = model.follow()
    rows = [row for row, seconds in stages for _ in range(round(30 * seconds))]
    scores = [follower.update(row.copy(), number / 30) for number, row in enumerate(rows)]
    return EXPRESSIONS[scores[-1].argmax()]


def test_a_face_that_rests_a_little_sad_is_soon_neutral_and_can_still_be_sad(model):
    rest = features(model, sadness=0.5)
    assert EXPRESSIONS[model.score_photo(rest).argmax()] == "sadness"
    assert last_label(model, (rest, 3)) == "neutral"
    assert last_label(model, (rest, 3), (features(model, sadness=4), 1)) == "sadness"


def test_a_still_face_that_is_plainly_neutral_keeps_its_scores(model):
    follower, rest = model.follow(), features(model, sadness=-2)
    scores = [follower.update(rest.copy(), number / 30) for number in range(300)]
    assert np.abs(scores - model.score_photo(rest)).max() < 0.02


def test_a_faint_expression_shows_once_the_rest_is_known_and_stays(model):
    faint = features(model, anger=-0.3)
    assert last_label(model, (faint, 0.1)) == "neutral"
    assert last_label(model, (features(model), 3), (faint, 1)) == "anger"
    assert last_label(model, (features(model), 3), (features(model, anger=1), 60)) == "anger"


@pytest.mark.parametrize(("label", "lead"), [("happiness", 0.3), ("anger", 3)])
def test_an_expression_that_a_face_arrives_with_is_not_taken_for_its_rest(model, label, lead):
    assert last_label(model, (features(model, **{label: lead}), 60)) == label


def test_a_rest_learned_in_another_pose_is_not_trusted(model):
    assert (
        last_label(model, (features(model), 3), (features(model, yaw=45, anger=-0.3), 0.2))
        == "neutral"
    )


def test_the_widest_vowels_of_speech_are_no_surprise(model):
    def clip(speaking):
        calm, vowel = (
            features(model, speaking=speaking),
            features(model, speaking=speaking, surprise=2),
        )
        return np.array(([calm] * 7 + [vowel] * 3) * 6)

    times_s = np.arange(60) / 30
    assert EXPRESSIONS[model.score_clip(clip(0), times_s).argmax()] == "surprise"
    assert EXPRESSIONS[model.score_clip(clip(1), times_s).argmax()] == "neutral"
    assert last_label(model, *((row, 1 / 30) for row in clip(1))) == "neutral"
