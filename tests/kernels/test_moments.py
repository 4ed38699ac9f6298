import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from edgefer.kernels import SlidingMoments, all_pairs, distance_moments, pair_distances


def clip_of(frames, movement, seed=0):
    face = np.random.default_rng(0).uniform(100, 1900, (68, 2))
    wobble = np.random.default_rng(seed).gamma(2, movement, (frames, 68, 2))
    return (face + wobble).astype(np.float32)


def oracle(clip):
    distances = np.stack([pdist(frame.astype(float)) for frame in clip])
    moments = distances.var(axis=0), stats.skew(distances), stats.kurtosis(distances, fisher=False)
    return np.stack(moments, axis=1)


@pytest.mark.parametrize("movement", [5, 0.002])
@pytest.mark.parametrize("frames", [7, 60, 700])
def test_moments_agree_with_scipy(frames, movement):
    clip = clip_of(frames, movement)
    np.testing.assert_allclose(distance_moments(clip), oracle(clip), rtol=1e-5, atol=1e-6)


def test_exact_case():
    clip = [[[0, 0], [distance, 0]] for distance in (1, 1, 1, 5)]
    np.testing.assert_allclose(distance_moments(clip), [[3, 2 / 3**0.5, 7 / 3]])


@pytest.mark.parametrize("frames", [1, 60])
def test_a_frozen_face_has_no_moments(frames):
    clip = np.repeat(clip_of(1, 1), frames, axis=0)
    assert not distance_moments(clip).any()


def test_chosen_pairs_and_other_array_kinds():
    clip = clip_of(20, 1)
    clip.flags.writeable = False
    chosen = distance_moments(clip[::2], pairs=all_pairs()[::7].tolist())
    np.testing.assert_allclose(chosen, oracle(clip[::2])[::7], rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(pair_distances(clip, all_pairs())[3], pdist(clip[3]), rtol=1e-6)


@pytest.mark.parametrize("window", [2, 3, 8, 15])
def test_sliding_equals_the_last_frames(window):
    clip, sliding = clip_of(50, 3), SlidingMoments(window)
    for end, frame in enumerate(clip, 1):
        last = clip[max(end - window, 0) : end]
        np.testing.assert_allclose(sliding.push(frame), distance_moments(last), atol=1e-4)
        np.testing.assert_allclose(sliding.mean, pair_distances(last, all_pairs()).mean(0), 1e-5)


def test_an_hour_of_wild_movement_leaves_no_trace():
    wild, still, sliding = clip_of(97, 200), clip_of(60, 0.002, seed=1), SlidingMoments(60)
    for number in range(30 * 3600):
        sliding.push(wild[number % 97])
    moments = [sliding.push(frame) for frame in still][-1]
    np.testing.assert_allclose(moments, oracle(still), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: distance_moments(np.zeros((0, 68, 2))), "shape"),
        (lambda: distance_moments(np.zeros((68, 2))), "shape"),
        (lambda: distance_moments(np.full((5, 68, 2), np.nan)), "finite"),
        (lambda: pair_distances(np.zeros((5, 68, 2)), [[0, 68]]), "0 to 67"),
        (lambda: pair_distances(np.zeros((5, 68, 2)), [[-1, 3]]), "0 to 67"),
        (lambda: SlidingMoments(1), "at least 2"),
        (lambda: SlidingMoments(5).push(np.zeros((10, 2))), "68 points"),
    ],
)
def test_bad_arrays_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
