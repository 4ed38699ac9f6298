"""The report in Chromium."""

import re

import pytest
from made_runs import busy_hour, face, lines, page_of
from support import needs

pytestmark = needs("chromium")

HOSTILE = "<img src=x onerror=alert(1)></title></script><script>alert(2)</script><!--"
PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1280, "height": 900}


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some lines. Any error or request on the page fails the test."""
    path = tmp_path / "run.html"
    problems = []
    requests = []

    def open_report(*parts, viewport=DESKTOP, **options):
        path.write_text(page_of(tmp_path, *parts), encoding="utf-8")
        tab = browser.new_page(viewport=viewport, **options)
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        return tab

    yield open_report
    for context in browser.contexts:
        context.close()
    assert not problems
    assert set(requests) == {path.as_uri()}


def extents(tab, selector):
    """The left and right edge of each match, as shares of the timeline's width."""
    whole = tab.locator(".detail").bounding_box()
    boxes = tab.locator(selector).evaluate_all("all => all.map(one => one.getBoundingClientRect())")
    return sorted(
        [(box[edge] - whole["x"]) / whole["width"] for edge in ("left", "right")] for box in boxes
    )


def drag(tab, selector, start, end):
    box = tab.locator(selector).bounding_box()
    tab.mouse.move(box["x"] + start * box["width"], box["y"] + 20)
    tab.mouse.down()
    tab.mouse.move(box["x"] + end * box["width"], box["y"] + 20)
    tab.mouse.up()


def minutes_in_view(tab):
    times = re.findall(r"(?:(\d+):)?(\d+):([\d.]+)", tab.inner_text(".range"))
    return pytest.approx([60 * int(h or 0) + int(m) + float(s) / 60 for h, m, s in times], abs=0.1)


def go_to(tab, time):
    tab.fill("input", time)
    tab.press("input", "Enter")
    return tab.inner_text(".readout")


def test_short_smiles_absence_and_a_gap_show_in_an_hour_on_a_phone(show):
    times_s = [*range(2700), *range(2730, 3600)]
    frames = [
        {1: "neutral" if time_s % 85 != 40 else "happiness"} if 600 <= time_s < 1620 else {}
        for time_s in times_s
    ]
    tab = show(lines(frames, times_s=times_s), viewport=PHONE)
    for row in (".overview", ".face"):
        smiles = extents(tab, f"{row} .l1")
        resting = extents(tab, f"{row} .l0")
        assert len(smiles) == 12
        assert all(1.9 < (right - left) * PHONE["width"] < 3 for left, right in smiles)
        assert [resting[0][0], resting[-1][1]] == pytest.approx([10 / 60, 27 / 60], abs=0.01)
    assert extents(tab, ".detail .gap") == [pytest.approx([45 / 60, 45.5 / 60], abs=0.01)]
    assert "happiness" in go_to(tab, "10:35.5")
    assert "is not in view" in go_to(tab, "30:00")
    assert "No frames came" in go_to(tab, "45:10")


def test_any_moment_of_a_busy_hour_can_be_found_and_it_prints_short(show):
    tab = show(busy_hour())
    assert tab.locator(".row.face").count() == 3
    drag(tab, ".overview", 0.5, 0.75)
    assert minutes_in_view(tab) == [30, 45]
    drag(tab, ".overview", 0.6, 0.5)
    assert minutes_in_view(tab) == [24, 39]
    drag(tab, ".detail", 0.6, 0.2)
    assert minutes_in_view(tab) == [30, 45]
    for button, minutes in [("Zoom in", [35, 40]), ("Later", [37.5, 42.5]), ("All", [0, 60])]:
        tab.get_by_role("button", name=button).click()
        assert minutes_in_view(tab) == minutes
    tab.click(".periods li:last-child a")
    assert minutes_in_view(tab) == [59, 60]
    tab.locator(".row.face").last.click(position={"x": 5, "y": 25})
    assert "Face 62: neutral" in tab.inner_text(".readout")
    tab.click(".changes li:last-child a")
    assert tab.inner_text(".readout") == "59:58.0 · Face 62: surprise"
    go_to(tab, "2:00:00")
    assert "Give a time from" in tab.eval_on_selector("input", "input => input.validationMessage")

    tab.emulate_media(media="print")
    assert tab.is_visible(".key")
    assert tab.is_visible(".periods li:last-child")
    assert len(re.findall(rb"/Type\s*/Page\b", tab.pdf(format="A4"))) <= 6


def test_signals_triggers_and_reasons_stand_beside_the_labels(show):
    ahead = face("happiness", signals={"yaw": 0, "speaking": None}, triggers=["grin"])
    aside = face(None, signals={"yaw": -70, "speaking": 0.25}, reason="the head is turned away")
    tab = show(lines([{1: ahead}] * 50 + [{1: aside}] * 50), viewport=PHONE, has_touch=True)
    assert extents(tab, ".trigger .own") == [pytest.approx([0, 0.5], abs=0.01)]
    assert "happiness · Triggers: grin" in go_to(tab, "2")
    tab.tap(".row.face", position={"x": 300, "y": 25})
    assert "no label, because the head is turned away" in tab.inner_text(".readout")
    assert tab.locator(".signal b:not(:empty)").all_inner_texts() == ["-70°", "0.25"]
    assert extents(tab, ".signal:has-text('speaking') .line")[0][0] == pytest.approx(0.5, abs=0.02)
    tab.emulate_media(media="print")
    assert tab.is_visible(".changes li:last-child")


def test_names_stay_text_and_fit_a_phone(show):
    hostile = face(HOSTILE, reason=HOSTILE, triggers=[HOSTILE], signals={"yaw": HOSTILE})
    tab = show(
        lines(
            [{1: hostile, 2: "x" * 300}] * 3 + [{1: "笑顔 😀", 2: "happiness"}],
            HOSTILE,
            model=HOSTILE,
        ),
        lines([{1: HOSTILE}], f"{HOSTILE}/{HOSTILE}"),
        viewport=PHONE,
    )
    assert tab.inner_text("#part0 h2") == HOSTILE
    assert go_to(tab, "0.1").count(HOSTILE) == 3
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for label in tab.locator(".label:text-is('happiness')").all():
        assert label.bounding_box()["height"] < 30
