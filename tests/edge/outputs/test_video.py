"""Saved videos: their times, their segments, and what a killed run leaves."""

import shutil

import numpy as np
import pytest
from support import empty, needs, records, running_cli, wait_until

import edgefer
from edgefer.edge.outputs import recording
from edgefer.edge.outputs.video import VideoFile

SUFFIXES = [".mp4", ".mov", ".mkv", ".avi"]
SMALL = (64, 48)


def times_of(path):
    return [frame.time_s for frame in edgefer.frames(path)]


def readable_times(path):
    """The times of the frames in a video that was never closed."""
    import av

    with av.open(path) as container:
        return [frame.time for frame in container.decode(video=0)]


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frames_keep_their_times_even_if_the_file_is_never_closed(tmp_path, suffix):
    times = [number / 30 for number in range(30)] + [1 + number / 5 for number in range(15)]
    video = VideoFile(path := tmp_path / f"a:b{suffix}", 30, empty(SMALL))
    for time_s in times:
        video.write(empty(SMALL), 100 + time_s)
    killed = shutil.copy(path, tmp_path / f"killed{suffix}")
    video.close()
    assert times_of(path.rename(tmp_path / f"a{suffix}")) == pytest.approx(times, abs=0.002)
    assert readable_times(killed)[-1] > times[-1] - 1


def test_colours_survive_and_another_shape_gets_bars(tmp_path):
    colour = np.full((720, 1281, 3), (40, 200, 90), np.uint8)
    video = VideoFile(path := tmp_path / "a.mp4", 30, colour)
    video.write(colour)
    video.write(np.full((200, 100), 200, np.uint8))
    video.close()
    first, second = (frame.image.astype(int) for frame in edgefer.frames(path))
    assert first[360, 640] == pytest.approx([40, 200, 90], abs=4)
    assert second[360, [400, 640, 880], 0] == pytest.approx([0, 200, 0], abs=4)


@pytest.mark.parametrize("keep_videos", [None, 1])
def test_segments_hold_every_frame_and_only_this_runs_are_deleted(
    tmp_path, recognizer, keep_videos
):
    (earlier := tmp_path / "a-2.mp4").write_text("an earlier recording")
    options = {"save": tmp_path / "a.mp4", "max_mb": 0.04, "keep": 1, "keep_videos": keep_videos}
    list(edgefer.run(noise(60), model=recognizer, **options))
    segments = set(tmp_path.glob("*.mp4")) - {earlier}
    assert earlier.read_text() == "an earlier recording"
    assert max(path.stat().st_size for path in segments) <= 40_000
    if keep_videos:
        assert len(segments) == 2
    else:
        assert len(segments) > 2
        assert sum(len(times_of(path)) for path in segments) == 60


def test_a_live_video_is_split_by_time_and_begun_again_when_moved(
    tmp_path, recognizer, monkeypatch
):
    monkeypatch.setattr(recording, "LIVE_SEGMENT_S", 0.9)
    path = tmp_path / "a.mp4"
    for result in edgefer.run(iter(noise(18)), fps=10, model=recognizer, save=path):
        if result.moment.frame == 2:
            path.rename(tmp_path / "moved.mp4")
    counts = {path.name: len(times_of(path)) for path in tmp_path.iterdir()}
    assert sum(counts.values()) == 18
    assert (counts["moved.mp4"], set(counts)) == (3, {"moved.mp4", "a.mp4", "a-2.mp4"})


def test_a_video_in_use_is_not_replaced(tmp_path, recognizer):
    first = edgefer.run(noise(5), model=recognizer, save=(path := tmp_path / "a.mp4"))
    next(first)
    with pytest.raises(edgefer.OutputError, match="another run"):
        next(edgefer.run(noise(2), model=recognizer, save=path))
    list(edgefer.run(iter(noise(2)), model=recognizer, save=path))
    list(first)
    assert [len(times_of(tmp_path / name)) for name in ("a.mp4", "a-2.mp4")] == [5, 2]


@needs("chromium")
def test_the_video_of_a_killed_run_plays_in_a_browser(standin, tmp_path, monkeypatch):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    video, lines = tmp_path / "a.mp4", tmp_path / "a.jsonl"

    def latest_s():
        whole = lines.read_text().rpartition("\n")[0] if lines.exists() else ""
        return records(whole)[-1]["time_s"] if whole else 0

    standin("rpicam-vid", "demo")
    with running_cli("run", "--camera", 0, "--save", video, "--jsonl", lines):
        wait_until(lambda: latest_s() > 3, timeout_s=90)
    monkeypatch.undo()  # Chromium's launcher needs the usual PATH.
    (page := tmp_path / "a.html").write_text('<video src="a.mp4" muted autoplay></video>')
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.goto(page.as_uri())
        tab.wait_for_function("document.querySelector('video').ended", timeout=90_000)
        assert tab.locator("video").evaluate("video => video.videoWidth") == 640
        assert tab.locator("video").evaluate("video => video.currentTime") > latest_s() - 2
