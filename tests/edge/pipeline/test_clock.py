import numpy as np
import pytest

from edgefer.edge.pipeline.clock import MAX_JITTER_S, FrameClock


def times_of(arrivals_s):
    clock = FrameClock()
    return np.array([clock.advance(None, arrival_s) for arrival_s in arrivals_s])


@pytest.mark.parametrize("fps", [30, 29.97, 10])
def test_a_jittery_camera_stays_with_the_clock(fps):
    arrivals_s = np.arange(3000) / fps + np.random.default_rng(0).uniform(0, 0.03, 3000)
    assert times_of(arrivals_s) == pytest.approx(arrivals_s - arrivals_s[0], abs=0.03)


def test_a_fast_loop_counts_as_30_frames_a_second_and_a_wait_after_it_still_shows():
    times_s = times_of([*np.arange(1000) / 1000, 6.0])
    assert times_s[:-1] == pytest.approx(np.arange(1000) / 30)
    assert times_s[-1] - times_s[-2] == pytest.approx(5 - MAX_JITTER_S, abs=0.01)
