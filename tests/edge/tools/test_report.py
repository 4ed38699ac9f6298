import json
import re
import shutil

import pytest
from support import DEMO_CLIP, assert_one_line, cli, needs

from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.storage import Retention
from edgefer.edge.tools.report.history import read_run
from edgefer.edge.tools.report.page import render
from edgefer.edge.tools.report.segments import with_segments

HOSTILE = "<img src=x onerror=alert(1)></title><script>alert(2)</script>"


def lines(labels_by_frame, source="a.mp4"):
    """Each frame is {face id: label}; there are ten a second."""
    for number, labels in enumerate(labels_by_frame):
        faces = [{"id": face, "label": label} for face, label in labels.items()]
        yield (
            json.dumps({"source": source, "frame": number, "time_s": number / 10, "faces": faces})
            + "\n"
        )


def page_of(tmp_path, *parts):
    (path := tmp_path / "run.jsonl").write_text("".join(line for part in parts for line in part))
    return render(read_run([path]), "run")


def text_of(page):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL).split())


def test_shares_changes_timelines_and_totals(tmp_path):
    frames = [{1: "neutral"}] * 30 + [{1: "happiness", 2: None}] * 10 + [{}]
    page = page_of(tmp_path, lines(frames))
    text = text_of(page)
    assert "neutral 75.0% happiness 25.0% 1 change 0:03.0 neutral to happiness Face 2" in text
    assert text.endswith("neutral 60.0% 30 1 happiness 20.0% 10 1 no label 20.0% 10 1")
    assert re.findall(r' d="(.*?)"', page) == ["M0 1H675", "M675 1H878", "M675 1H878"]


def test_an_appended_run_starts_its_ids_anew_and_photos_are_listed(tmp_path):
    first, photo = list(lines([{1: "anger"}] * 5)), lines([{1: "fear", 2: "fear"}], "b.jpg")
    text = text_of(
        page_of(tmp_path, first, [first[0][:30] + "\n"], lines([{1: "fear"}] * 5), photo)
    )
    assert "11 frames, 4 faces" in text
    assert "1 cut or damaged line" in text
    assert text.count("No change") == 2
    assert "b.jpg fear (2)" in text


def test_labels_past_the_caps_are_counted(tmp_path):
    video = lines({1: f"l{n}"} for n in range(15))
    text = text_of(page_of(tmp_path, video, lines([{n: f"l{n}" for n in range(9)}], "b.jpg")))
    assert re.findall(r"and (\d+) rarer label", text) == ["3", "1"]


def test_a_restless_crowd_still_gives_a_small_page(tmp_path):
    frames = ({f + n // 700 * 100: "ab"[n % 2] * 40 for f in range(100)} for n in range(2100))
    page = page_of(tmp_path, lines(frames))
    assert len(page.encode()) < 5e6
    assert "the other 100 count in the totals" in page


@pytest.mark.parametrize("ending", [b"", b"\0" * 500, b"\xe2\x82"])
def test_a_real_run_with_a_cut_last_line_gives_its_report(tmp_path, ending):
    run, page = tmp_path / "run.jsonl", tmp_path / "run.html"
    cli("run", DEMO_CLIP, "--frames", 50, "--jsonl", run)
    run.write_bytes(run.read_bytes()[:-40] + ending)
    assert_one_line(cli("report", run, "-o", page), 0, "1 cut")
    assert "49 frames, 1 face" in page.read_text()
    assert "neutral to happiness" in text_of(page.read_text())


def test_segments_are_read_as_one_recording_however_they_are_named(tmp_path):
    file = LineFile(str(run := tmp_path / "run[1].jsonl"), Retention(max_bytes=300))
    for line in lines([{1: "anger"}] * 50):
        file.write(line)
    file.close()
    as_the_shell_sorts = sorted(tmp_path.iterdir())
    assert len(as_the_shell_sorts) > 11
    for named in ([run], as_the_shell_sorts):
        assert [recording.frames for recording in read_run(with_segments(named)).recordings] == [50]
    newest_two = [tmp_path / "run[1].jsonl.1", run]
    assert with_segments(newest_two) == newest_two
    run.write_text("")
    assert cli("report", run, "-o", tmp_path / "run.html").returncode == 0


def test_other_files_are_refused_and_none_is_overwritten(tmp_path):
    assert_one_line(cli("report", DEMO_CLIP, "-o", tmp_path / "r.html"), 1, "holds no frames")
    (run := tmp_path / "run.html").write_text("".join(lines([{}])))
    assert_one_line(cli("report", run, "-o", run), 2, "would overwrite")


@needs("chromium")
def test_in_a_browser_names_stay_text_and_nothing_is_fetched(tmp_path):
    from playwright.sync_api import sync_playwright

    page = page_of(
        tmp_path, lines([{1: HOSTILE}, {1: "anger"}], HOSTILE), lines([{1: HOSTILE}], HOSTILE)
    )
    (path := tmp_path / "run.html").write_text(page)
    with sync_playwright() as playwright:
        tab, requests = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            [],
        )
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        assert tab.locator("h2").first.inner_text() == HOSTILE
        assert tab.locator("img, script").count() == 0
        assert tab.locator("svg").bounding_box()["width"] > 500
        assert requests == [path.as_uri()]
