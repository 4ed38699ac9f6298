import numpy as np
import pytest

from edgefer.edge.pipeline.smoothing import Smoother


def smoothed(rows, fps=30):
    smoother = Smoother()
    return [smoother.update(np.array(row), number / fps) for number, row in enumerate(rows)]


def test_steady_scores_come_out_as_they_went_in():
    for scores, label in smoothed([[0.6, 0.4]] * 100):
        assert scores == pytest.approx([0.6, 0.4])
        assert label == 0


@pytest.mark.parametrize("fps", [1, 5, 10, 30, 60])
def test_the_label_lags_the_highest_score_by_at_most_half_a_second(fps):
    results = smoothed([[0.9, 0.1]] * fps + [[0.45, 0.55]] * 5 * fps, fps)
    lagging = sum(scores.argmax() != label for scores, label in results)
    assert lagging / fps <= 0.5
    assert results[-1][0] == pytest.approx([0.45, 0.55], abs=1e-3)
    assert results[-1][1] == 1


def test_scores_that_take_turns_do_not_flicker():
    rows = ([[0.7, 0.3]] * 4 + [[0.3, 0.7]] * 4) * 20
    results = smoothed(rows)
    assert len({scores.argmax() for scores, _ in results}) == 2
    assert {label for _, label in results} == {0}


@pytest.mark.parametrize("fps", [10, 60])
def test_a_step_is_averaged_over_a_fifth_of_a_second_at_any_rate(fps):
    scores, _ = smoothed([[1.0, 0.0]] * 3 * fps + [[0.0, 1.0]] * (fps // 5), fps)[-1]
    assert scores[0] == pytest.approx(np.exp(-1), abs=0.01)


def test_without_lag_the_label_is_the_highest_score():
    smoother = Smoother(lags=False)
    rows = ([[0.7, 0.3]] * 4 + [[0.3, 0.7]] * 4) * 5
    results = [smoother.update(np.array(row), number / 30) for number, row in enumerate(rows)]
    assert [label for _, label in results] == [scores.argmax() for scores, _ in results]
