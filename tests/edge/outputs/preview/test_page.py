"""The page in Chromium, fed with made-up results."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from previews import made_face, made_result, make_panel
from servers import free_port
from support import empty, needs

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.outputs import metrics
from edgefer.edge.outputs.preview.access import parse_access
from edgefer.edge.outputs.preview.output import PreviewOutput

pytestmark = needs("chromium")
expect.set_options(timeout=30_000)

TOKEN = "a+b&c#d e"
LONG = "an expression with a very long name that ends in "
LABELS = ["<img src=x onerror=alert(1)>", "笑顔 😀", f"{LONG}left", f"{LONG}right"]
LABELS += ["happiness", "neutral", "2", "1"]


@pytest.fixture(scope="module")
def labelled():
    return edgefer.Recognizer(replace(load_artifact("default"), labels=LABELS))


class Kit:
    """A preview, and the frame loop's part in it."""

    def __init__(self, recognizer):
        self.panel = make_panel(recognizer)
        self.panel.monitor.begin(SimpleNamespace(fps=30, dropped=0, reconnects=0))
        self.port = free_port()
        self.preview = None
        self.restart(TOKEN)

    def restart(self, token):
        self.stop()
        self.preview = PreviewOutput(
            parse_access(str(self.port), token), self.panel, landmarks=False
        )

    def stop(self):
        if self.preview:
            self.preview.close()
        self.preview = None

    def show(self, *faces):
        self.panel.apply_changes()
        result = self.panel.triggers.mark(made_result(list(faces)))
        for output in (self.panel.monitor, self.preview):
            output.write(edgefer.Frame(empty(), "camera 0"), result)


@pytest.fixture
def kit(labelled, monkeypatch):
    monkeypatch.setattr(metrics, "STALL_S", 1000)
    kit = Kit(labelled)
    yield kit
    kit.stop()


@pytest.fixture
def page(browser, kit):
    errors = []
    with browser.new_context(viewport={"width": 390, "height": 844}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://127.0.0.1:{kit.port}/?token={TOKEN}")
        yield page
    assert not errors


def face(face_id, label, box=(200, 150, 150, 150)):
    return made_face(
        face_id, label, box, {each: 0.86 if each == label else 0.02 for each in LABELS}
    )


def read_all(page, selector, expression):
    """The expression for each element `e`, in one step, since the page replaces its elements."""
    return page.evaluate(f"s => [...document.querySelectorAll(s)].map(e => {expression})", selector)


def styles(page, selector, name):
    return read_all(page, selector, f"getComputedStyle(e).{name}")


@pytest.mark.parametrize("width", [390, 1366])
def test_a_crowd_is_readable_and_moves_nothing(page, kit, width):
    def layout():
        return [page.locator(part).bounding_box() for part in ("#screen", "nav", "#history")]

    page.set_viewport_size({"width": width, "height": 844})
    expect(page.locator("#message")).to_contain_text("first frame")
    before = layout()
    kit.show(*(face(n + 1, LABELS[n % 8], (60 + 34 * n, 200, 32, 32)) for n in range(12)))
    expect(page.locator(".face")).to_have_count(12)
    expect(page.locator("#timeline .present")).to_have_count(12)
    assert layout() == before
    assert page.locator(".face h2").all_text_contents() == [*LABELS, *LABELS[:4]]
    expect(page.locator(".face").last.locator(".chosen")).to_have_text(f"{LONG}right86%")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    # Each title's end can be seen, since that is where the long ones differ.
    assert all(read_all(page, ".face h2", "e.scrollWidth <= e.clientWidth"))
    box_colours = styles(page, ".box", "borderColor")
    assert box_colours == styles(page, ".face .badge", "backgroundColor")
    assert len(set(box_colours)) == 12
    assert len(set(styles(page, ".face:first-of-type .bar > *", "backgroundColor"))) == len(LABELS)
    assert set(styles(page, "#marks .badge", "fontSize")) == {"13px"}
    badges = read_all(page, "#marks .badge", "e.getBoundingClientRect().toJSON()")
    assert len(badges) == 12
    for one, other in itertools.combinations(badges, 2):
        is_beside = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert is_beside or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]
    kit.show(face(1, "笑顔 😀"))
    expect(page.locator("#marks .badge")).to_have_text(["1 笑顔 😀"])
    assert layout() == before


def test_old_numbers_fade_and_the_page_comes_back(page, kit, monkeypatch):
    def expect_status(text):
        expect(page.locator("#status")).to_have_text(text)
        expect(page.locator("#faces")).to_have_css("opacity", "1" if text == "live" else "0.35")

    kit.show(face(1, "neutral"))
    expect_status("live")
    monkeypatch.setattr(metrics, "STALL_S", 0)
    expect_status("stalled")
    monkeypatch.setattr(metrics, "STALL_S", 1000)
    kit.stop()
    expect_status("not connected")
    kit.restart("another token")
    expect_status("locked")
    kit.restart(TOKEN)
    expect_status("live")
    kit.restart("100% #new & é")
    page.fill("#token", "100% #new & é")
    page.click("text=Unlock")
    expect(page.locator("#token-form")).to_be_hidden()
    expect_status("live")


def test_a_hidden_tab_misses_nothing(page, kit):
    hide = (
        "hidden => Object.defineProperty(document, 'hidden', {value: hidden, configurable: true})"
    )
    page.evaluate(hide, True)
    for label in ("neutral", "happiness", "neutral"):
        kit.show(face(1, label))
    page.evaluate(hide, False)
    expect(page.locator("#timeline .span")).to_have_count(3)
    expect(page.locator("#timeline .span").nth(1)).to_have_attribute("title", "happiness")


def test_the_controls(page, kit):
    kit.show(face(1, "happiness"))
    expect(page.locator("#status")).to_have_text("live")
    page.click("#flip")
    expect(page.locator("#flip")).to_have_attribute("aria-pressed", "true")
    page.click("#rotate")
    page.get_by_role("tab", name="Triggers").click()
    page.fill("#rule-name", "grin")
    page.fill("#rule-text", "hapiness>0.6")
    page.click("text=Save")
    expect(page.locator("#rule-problem")).to_contain_text("did you mean happiness?")
    page.fill("#rule-text", "happiness>0.6")
    page.click("text=Save")
    expect(page.locator(".lamp")).to_have_text("off")
    kit.show(face(1, "happiness"))
    expect(page.locator(".lamp")).to_have_text("on")
    expect(page.locator(".trigger .span")).to_have_count(1)
    page.click("text=Remove")
    expect(page.locator(".rule")).to_have_count(0)
    page.get_by_role("tab", name="Enrol").click()
    page.fill("#enrol-label", "wink")
    page.click("#enrol-form button")
    expect(page.locator("#countdown")).to_contain_text("Relax your face")
    expect(page.locator("#verdict")).to_contain_text("your resting face")
    page.click("#cancel-enrolment")
    page.click("#pause")
    expect(page.locator("#pause")).to_have_text("Resume")
    assert (kit.panel.describe()["rotate"], kit.panel.describe()["flip"]) == (270, True)
