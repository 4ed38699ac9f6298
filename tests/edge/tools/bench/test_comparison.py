"""Merging the reports of several boards into one table and one page."""

import json

import pytest
from support import assert_one_line, cli, needs

import edgefer
from edgefer.edge.tools.bench import comparison, page

HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J"


def timing(model, total_ms):
    """As `bench --json` stored it before it knew recipes."""
    return {
        "model": model,
        "total_ms": {"p50": total_ms},
        "decision_ms": {"p50": total_ms / 2},
        "frame_ms": {"p50": total_ms / 16},
        **{"sequence_frames": 16, "peak_mb": 200.0, "size": [640, 480]},
        **{"engine": "onnx", "precision": "int8", "threads": 1},
        "after": {"temperature_c": 61.0, "throttling": None},
    }


def report(name="Pi 4", slowness=1):
    fusion = {"recipe": "fusion", "bytes": 1_760_000}
    return {
        "board": {"name": name, "machine": "aarch64", "cores": 4, "profile": "pi-4"},
        "versions": {"python": "3.11.2"},
        "source": "demo",
        "models": [
            timing("default", 20 * slowness),
            timing("fusion", 32 * slowness) | fusion | {"variant": "default"},
            timing("fusion:variant=paper", 3200 * slowness) | fusion | {"variant": "paper"},
        ],
    }


def stored(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def test_boards_are_merged_into_one_table_and_can_be_merged_again(tmp_path):
    small = report(slowness=20)
    small["skipped"] = [small["models"].pop() | {"reason": f"too large {HOSTILE}"}]
    files = stored(tmp_path / "cool.json", report()), stored(tmp_path / "hot.json", small)
    merged = stored(tmp_path / "both.json", cli("bench", "--merge", *files, "--json").stdout)
    table = cli("bench", "--merge", merged, "-o", tmp_path / "a.html").stdout
    rows = [" ".join(line.split()) for line in table.splitlines()]
    assert {"1: Pi 4 (cool)", "2: Pi 4 (hot)"} <= set(rows)
    assert rows[-7:-1] == [
        "default 1 16 20.0 10.0 1.25 200 - yes",
        "default 2 16 400 200 25.0 200 - yes",
        "fusion default 1 16 32.0 16.0 2.00 200 1.76 yes",
        "fusion default 2 16 640 320 40.0 200 1.76 no",
        "fusion paper 1 16 3,200 1,600 200 200 1.76 no",
        "fusion paper 2 skipped",
    ]
    assert rows[-1].startswith("skipped fusion, paper, board 2: too large")
    assert "\x1b" not in table
    assert "<img" not in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        "[" * 100_000,
        {"boards": [1]},
        report(slowness=float("nan")),
        report(slowness=-1),
        report() | {"fps": 0},
        report() | {"models": report()["models"] * 200},
    ],
    ids=range(8),
)
def test_another_file_is_refused_by_name(tmp_path, content):
    with pytest.raises(edgefer.EdgeferError, match=r"a\.json is no report"):
        comparison.read_reports([stored(tmp_path / "a.json", content)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ('{"models":\n[', "line 2 is not valid JSON"),
        ({"models": [{}] * 501}, "over 500 models"),
        ({"models": [{}]}, "a figure is missing"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, cause):
    stored(path := tmp_path / "a.json", content)
    with pytest.raises(edgefer.EdgeferError, match=cause):
        comparison.read_reports([path])


def test_a_report_given_as_a_source_asks_for_merge(tmp_path):
    assert_one_line(cli("bench", stored(tmp_path / "a.json", report())), 2, "--merge")


def test_too_much_is_refused_and_no_input_is_overwritten(tmp_path):
    path = stored(tmp_path / "a.html", report())
    assert_one_line(cli("bench", "--merge", path, "-o", path), 2, "would overwrite")
    with pytest.raises(edgefer.UsageError, match="limit is 8"):
        comparison.read_reports([path] * 9)
    with pytest.raises(edgefer.EdgeferError, match="8 MiB"):
        comparison.read_reports([stored(path, " " * (9 << 20))])


@needs("chromium")
def test_the_page_plots_on_a_log_scale_and_fits_a_phone(browser, tmp_path):
    reports = [report(HOSTILE * 9), report("Zero", 100)]
    path = tmp_path / "a.html"
    path.write_text(page.render(comparison.boards_of(reports)), encoding="utf-8")
    tab = browser.new_page(viewport={"width": 390, "height": 844})
    tab.goto(path.as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert not tab.locator("img, script").count()
    dots = tab.locator("figure").first.locator(".row").nth(1).locator("circle").all()
    at_32, at_3200, also_3200, at_320000 = (
        box["x"] + box["width"] / 2 for box in (dot.bounding_box() for dot in dots)
    )
    assert at_3200 == pytest.approx(also_3200, abs=1)
    assert at_3200 - at_32 == pytest.approx(at_320000 - at_3200, abs=1)
    assert at_3200 - at_32 > 50
