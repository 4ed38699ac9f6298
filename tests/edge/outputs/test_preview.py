import http.client
import json
import re
import shutil
import socket
from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from support import assert_one_line, cli, needs, running_cli

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.outputs.preview import server
from edgefer.edge.outputs.preview.access import parse_access


def get(preview, path, host=None):
    port = int(re.search(r":(\d+)/", preview.link)[1])
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
        connection.request("GET", path, headers={"Host": host} if host else {})
        answer = connection.getresponse()
        return answer.status, answer.read()


@pytest.fixture
def serve(recognizer, faces):
    frame, started = edgefer.Frame(faces["happiness"], "camera 0", 0, 0.0), []

    def start(token=None):
        started.append(server.PreviewOutput(parse_access("0", token), landmarks=True))
        started[-1].write(frame, recognizer.process(frame))
        return started[-1]

    yield start
    for preview in started:
        preview.close()


def test_only_its_own_host_and_files_are_answered(serve):
    preview = serve()
    assert preview.link.startswith("http://127.0.0.1:")
    assert json.loads(get(preview, "/state")[1])["faces"][0]["label"] == "happiness"
    assert get(preview, "/", "localhost:9000")[0] == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example"):
        assert get(preview, "/state", host)[0] == 403
    assert get(preview, "/server.py")[0] == 404


def test_a_token_guards_the_page_and_the_picture(serve):
    preview = serve("a long phrase é")
    assert "phrase" not in preview.link
    for path in ("/", "/state"):
        assert get(preview, path)[0] == get(preview, f"{path}?token=a+long")[0] == 401
        assert get(preview, f"{path}?token=a+long+phrase+%C3%A9")[0] == 200


@pytest.mark.parametrize("address", ["0.0.0.0", "[::]:80", "192.0.2.7:9000", "kit.example"])
def test_any_other_address_needs_a_token(address):
    access = parse_access(address, None)
    assert not access.allows_token("")
    assert access.token != parse_access(address, None).token
    assert access.allows_host("192.0.2.7:9000")
    assert access.allows_host(f"{socket.gethostname()}.local")
    assert not access.allows_host("other.example")


def test_nothing_is_drawn_unwatched_and_a_stuck_viewer_holds_nothing_up(serve, monkeypatch, faces):
    preview, drawn, draw = serve(), [], server.annotated
    monkeypatch.setattr(server, "annotated", lambda *a, **k: drawn.append(1) or draw(*a, **k))
    frame, result = edgefer.Frame(faces["neutral"], "", 1, 0.0), edgefer.Result([], 0.0)
    preview.write(frame, result)
    assert not drawn
    with socket.create_connection(
        ("127.0.0.1", int(re.search(r":(\d+)/", preview.link)[1]))
    ) as stuck:
        stuck.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)
        for _ in range(1000):
            preview.write(frame, result)
        assert get(preview, "/state")[0] == 200
    assert drawn


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = cli("run", "--demo", "--preview", "--preview-address", taken.getsockname()[1])
    assert_one_line(finished, 1, "--preview-address")


@needs("chromium")
def test_the_page_on_a_phone(tmp_path):
    default, markup = load_artifact("default"), "<img src=x onerror=alert(1)>"
    replace(default, labels=[markup, *default.labels[1:]]).save(tmp_path / "m.efm")
    options = (
        "--preview-address",
        0,
        "--preview-token",
        "a-long-phrase",
        "--model",
        tmp_path / "m.efm",
    )
    with (
        running_cli("run", "--demo", "--preview", *options) as child,
        sync_playwright() as playwright,
    ):
        link = child.stderr.readline().split()[-1].replace("YOUR-TOKEN", "a-long-phrase")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, errors = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(link)
        expect(page.locator("#faces h2")).to_have_text("Face 1: happiness", timeout=30_000)
        expect(page.locator(".score").first).to_contain_text(markup)
        expect(page.locator("#latency")).to_contain_text("ms")
        expect(page.locator("img")).to_have_js_property("naturalWidth", 640)
        assert page.locator("#timeline").evaluate(
            "c => c.getContext('2d').getImageData(c.width - 9, 9, 9, 1).data.some(Boolean)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        child.terminate()
        expect(page.locator("#status")).to_have_text("not connected", timeout=15_000)
        assert not errors
