import subprocess
import sys
import threading
import weakref
from functools import partial

import pytest
from support import DEMO_CLIP

from edgefer.edge.sources.ahead import PictureJob, started_ahead


@pytest.mark.parametrize("count", [0, 1, 3])
def test_results_and_errors_come_in_order(count):
    results = list(started_ahead((partial(divmod, 6, n) for n in (1, 2, 0, 3)), count))
    assert [results[n]()[0] for n in (0, 1, 3)] == [6, 3, 2]
    with pytest.raises(ZeroDivisionError):
        results[2]()


def test_only_the_next_job_runs_unasked_and_closing_waits_for_it():
    begun = [threading.Event() for _ in range(3)]
    jobs = started_ahead((event.set for event in begun), 1)
    next(jobs)()
    jobs.close()
    assert [event.is_set() for event in begun] == [True, True, False]


def test_a_large_picture_is_worked_on_alone():
    sizes = [100, 100, 48_000_000, 100]
    begun = []
    jobs = (PictureJob(partial(begun.append, n), pixels) for n, pixels in enumerate(sizes))
    started = started_ahead(jobs, 2)
    next(started)()
    next(started)()
    large = next(started)
    assert sorted(begun) == [0, 1]
    large()
    assert begun[2:] == [2]
    next(started)()
    assert begun[2:] == [2, 3]


def test_a_large_picture_is_freed_before_the_next_is_made():
    made = []

    def job():
        assert not any(earlier() for earlier in made)
        made.append(weakref.ref(new := PictureJob(lambda: None, 10**9)))
        return new

    for started in started_ahead((job() for _ in range(3)), threads=2):
        del started
    assert len(made) == 3


def test_a_thread_reads_on_after_the_main_one_has_ended():
    script = f"""
import threading, edgefer
source = edgefer.frames({str(DEMO_CLIP)!r})
def read():
    threading.main_thread().join()
    print(len(list(source)))
threading.Thread(target=read).start()
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("240\n", "")
