import json
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import quote, quote_plus

import pytest
from previews import Viewer, made_face, made_result, make_panel
from support import ROOT, assert_one_line, cli, running_cli, wait_until, write_photo, write_video

import edgefer
from edgefer.edge.outputs.preview import output
from edgefer.edge.outputs.preview.access import parse_access
from edgefer.edge.outputs.preview.timeline import MAX_LEFT, Timeline
from edgefer.edge.tools.run.pace import PHOTO_S, Pace

PAUSE = "/control/pause", '{"paused": true}'


@pytest.fixture
def serve(recognizer, faces):
    started = []

    def start(token=None):
        preview = output.PreviewOutput(
            parse_access("0", token), make_panel(recognizer), landmarks=True
        )
        started.append(preview)
        preview.write(edgefer.Frame(faces["neutral"]), made_result([made_face()]))
        return preview, Viewer(preview.link, token)

    yield start
    for preview in started:
        preview.close()


def test_only_its_own_host_and_files_are_answered(serve):
    preview, viewer = serve()
    assert preview.link.startswith("http://127.0.0.1:")
    assert viewer.ask("/", Host="localhost:9000")[0] == viewer.ask("/state")[0] == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example"):
        assert (
            viewer.ask("/state", Host=host)[0] == viewer.ask_with_token(*PAUSE, Host=host)[0] == 403
        )
    assert viewer.ask("/server.py")[0] == viewer.ask("/..%2Fserver.py")[0] == 404


@pytest.mark.parametrize("token", ["a long phrase é", "a+phrase&b=1%41"])
def test_a_given_token_guards_everything_however_it_is_escaped(serve, token):
    preview, viewer = serve(token)
    assert "phrase" not in preview.link
    for path in ("/", "/state", "/health", "/metrics"):
        assert viewer.ask(path)[0] == viewer.ask(f"{path}?token=a+long")[0] == 401
        assert viewer.ask_with_token(path)[0] != 401
        for written in (quote(token), quote_plus(token), quote(token, safe="+&=%")):
            assert viewer.ask(f"{path}?token={written}")[0] != 401


def test_a_change_needs_the_token_on_loopback_and_no_other_site_can_make_one(serve):
    _, viewer = serve()
    path, body = PAUSE
    assert viewer.token not in viewer.ask("/state")[1] + viewer.ask("/")[1]
    assert viewer.ask(*PAUSE)[0] == viewer.ask(f"{path}?token={viewer.token}", body)[0] == 401
    assert viewer.ask_with_token(path)[0] == 405
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert viewer.ask_with_token(*PAUSE, Origin=origin)[0] == 403
    assert not viewer.state()["controls"]["paused"]
    assert viewer.ask_with_token(*PAUSE, Origin=f"http://127.0.0.1:{viewer.port}")[0] == 200
    assert viewer.state()["controls"]["paused"]


def test_a_request_past_the_limit_is_refused_unread(serve):
    _, viewer = serve()
    assert viewer.ask_with_token(PAUSE[0], "", **{"Content-Length": str(1 << 30)})[0] == 413
    assert viewer.ask("/state", Padding="x" * (1 << 16))[0] == 431


def test_a_wrong_request_is_refused_and_changes_nothing(serve):
    _, viewer = serve()
    before = viewer.state()["controls"]
    for command, body in [
        ("view", '{"rotate": 45, "flip": false}'),
        ("view", '{"rotate": "90", "flip": false}'),
        ("view", "[90]"),
        ("view", "[" * 5000),
        ("pause", "{}"),
        ("trigger", '{"name": "a", "rule": "wink>0.5"}'),
        ("use-enrolled", "{}"),
    ]:
        status, text = viewer.ask_with_token(f"/control/{command}", body)
        assert (status, list(json.loads(text))) == (400, ["error"])
    assert viewer.state()["controls"] == before


@pytest.mark.parametrize("address", ["0.0.0.0", "[::]:80", "192.0.2.7:9000", "kit.example"])
def test_any_other_address_needs_a_token(address):
    access = parse_access(address, None)
    assert not access.is_open_to_view
    assert not access.allows_token(b"")
    assert access.token != parse_access(address, None).token
    assert access.allows_host("192.0.2.7:9000")
    assert access.allows_host(f"{socket.gethostname()}.local")
    assert not access.allows_host("other.example")


IN_NAMESPACE = """
import http.client, re
from support import running_cli

with running_cli("run", "--demo", "--preview", "--preview-address", "0.0.0.0") as child:
    token = re.search(r"\\.local:8420/\\?token=(\\S+)", child.stderr.readline())[1]
    print(len(token))
    for query in ("", "?token=YOUR-TOKEN", "?token=" + token):
        for path in ("/", "/state", "/metrics"):
            connection = http.client.HTTPConnection("192.0.2.7", 8420, timeout=30)
            connection.request("GET", path + query)
            print(connection.getresponse().status)
"""


def test_off_loopback_only_the_printed_link_lets_a_viewer_in():
    set_up = 'ip link set lo up && ip address add 192.0.2.7/32 dev lo && exec "$@"'
    isolated = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        f"PATH=$PATH:/usr/sbin:/sbin; {set_up}",
        "sh",
    ]
    if (
        not shutil.which("unshare")
        or subprocess.run([*isolated, "true"], capture_output=True).returncode
    ):
        pytest.skip("cannot make a network namespace")
    command = [*isolated, sys.executable, "-c", IN_NAMESPACE]
    answers = subprocess.check_output(command, cwd=ROOT / "tests", text=True, timeout=120)
    assert answers.split() == ["22", *["401"] * 6, *["200"] * 3]


def test_nothing_is_encoded_unwatched_and_a_stuck_viewer_holds_nothing_up(
    serve, monkeypatch, faces
):
    preview, viewer = serve()
    encoded = []
    encode = output.cv2.imencode
    monkeypatch.setattr(output.cv2, "imencode", lambda *a: encoded.append(1) or encode(*a))
    frame = edgefer.Frame(faces["neutral"])
    preview.write(frame, made_result([]))
    assert not encoded
    with socket.create_connection(("127.0.0.1", viewer.port)) as stuck:
        stuck.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
        for _ in range(1000):
            preview.write(frame, made_result([]))
        assert viewer.ask("/state")[0] == 200
    assert len(encoded) == 1


def test_a_face_that_stays_keeps_its_row_however_many_pass():
    timeline = Timeline()
    for passer in range(2, 22):
        timeline.add(made_result([made_face(1), made_face(passer)]), passer)
    shown = timeline.describe(22, is_running=True)
    assert [row["id"] for row in shown["faces"]] == [1, 21, *range(20, 20 - MAX_LEFT, -1)]
    assert shown["faces"][0]["spans"] == [["neutral", 20, 0]]
    assert shown["more_left"] == 19 - MAX_LEFT


def test_the_timeline_tells_an_outage_from_an_empty_room_and_forgets_what_is_old():
    timeline = Timeline()
    for second in (0, 1, 2):
        timeline.add(made_result([made_face()]), second)
    timeline.interrupt()
    timeline.add(made_result([]), 10)
    shown = timeline.describe(12, is_running=True)
    assert shown["frames"] == [[None, 12, 10], [None, 2, 0]]
    assert shown["faces"] == [{"id": 1, "in_view": False, "spans": [["neutral", 12, 10]]}]
    assert timeline.describe(100, is_running=False)["faces"] == []


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = cli("run", "--demo", "--preview", "--preview-address", taken.getsockname()[1])
    assert_one_line(finished, 1, "--preview-address")


def test_a_preview_option_without_the_preview_is_refused():
    assert_one_line(cli("run", "--demo", "--preview-address", "0"), 2, "needs --preview")
    with pytest.raises(edgefer.UsageError, match="needs --preview"):
        edgefer.run([], preview_token="a long phrase")


def test_a_video_waits_for_its_viewer_and_plays_at_its_own_speed(tmp_path, faces):
    video = write_video(tmp_path / "v.mp4", [faces["neutral"]] * 9, fps=5)
    with running_cli("run", video, "--preview", "--preview-address", 0) as child:
        viewer = Viewer(child.stderr.readline())
        assert "waiting" in child.stderr.readline()
        time.sleep(0.8)
        opened_s = time.monotonic()
        assert viewer.state()["health"]["frames"] <= 2
        wait_until(lambda: viewer.state()["health"]["frames"] >= 4)
        # The wait is no part of the rate, which would otherwise be below 3.
        assert viewer.state()["health"]["fps"] > 3.5
        assert child.wait(60) == 0
        assert time.monotonic() - opened_s >= 7 / 5


def test_photos_that_are_named_one_by_one_are_paced_too(faces):
    pace = Pace()
    started_s = time.monotonic()
    for _ in range(2):
        pace.wait_for(edgefer.Frame(faces["neutral"], "a.jpg", 0, 0.0, is_photo=True))
    assert time.monotonic() - started_s > PHOTO_S - 0.1


def test_a_photo_stays_while_it_is_looked_at(tmp_path, faces):
    photo = write_photo(tmp_path / "p.jpg", faces["neutral"])
    with running_cli("run", photo, "--preview", "--preview-address", 0) as child:
        viewer = Viewer(child.stderr.readline())
        wait_until(lambda: viewer.state()["faces"])
        wait_until(lambda: viewer.state()["health"]["status"] == "stalled")
        assert viewer.state()["is_current"]
        assert child.wait(60) == 0
