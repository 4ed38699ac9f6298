"""What is shown of a URL, and the MQTT name that it gives. No URL here is ever opened."""

import platform

import pytest

from edgefer.edge.core.text import without_secrets
from edgefer.edge.outputs.mqtt import device_name
from edgefer.edge.outputs.mqtt.device_name import default_device


@pytest.fixture(autouse=True)
def _one_board(monkeypatch):
    monkeypatch.setattr(platform, "node", lambda: "pi.local")
    monkeypatch.setattr(device_name, "system_file", lambda _: "1234")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:hunter2@nvr:554/Streaming/Channels/101", "rtsp://nvr:554/Streaming/Channels/101"),
        ("rtsp://nvr/cam?channel=2&subtype=0", "rtsp://nvr/cam?channel=2&subtype=0"),
        ("http://nvr/video.cgi?u=admin&p=hunter2&chn=3", "http://nvr/video.cgi?chn=3&***"),
        ("http://nvr/video.cgi?hunter2", "http://nvr/video.cgi?***"),
        ("rtsp://nvr/user=admin_password=hunter2_channel=2_stream=0.sdp", "rtsp://nvr/channel=2&stream=0&***"),
        ("rtsp://nvr/live;psw=hunter2", "rtsp://nvr/***"),
        ("rtsp://nvr/pwd%3Dhunter2/live", "rtsp://nvr/***"),
        ("rtsp://nvr/admin:hunter2/live", "rtsp://nvr/***"),
        ("rtsp://nvr/admin/hunter2/live", "rtsp://nvr/admin/***"),
        ("rtsp://nvr/user/me/password/hunter2", "rtsp://nvr/user/me/password/***"),
        ("rtsp://me:hunter2@nvr/me/hunter2/live", "rtsp://nvr/me/***/live"),
        ("http://nvr/v?pwd=hunter@2&channel=2", "http://***?channel=2"),
        ("http://nvr/admin/video.cgi", "http://nvr/admin/video.cgi"),
        ("cannot open http://nvr/clip.mp4: refused", "cannot open http://nvr/clip.mp4: refused"),
    ],
)  # fmt: skip
def test_secrets_are_hidden_and_the_channel_is_shown(url, shown):
    assert without_secrets(url) == shown


def test_a_token_in_the_path_is_hidden():
    assert "hunter" not in without_secrets("rtsps://nvr:7441/hunter2AbCdEfGh12?enableSrtp")


@pytest.mark.parametrize(
    "template",
    [
        "rtsp://admin:secret@nvr/cam/realmonitor?channel={}&subtype=0",
        "rtsp://nvr/user=admin_password=secret_channel={}_stream=0.sdp",
        "http://nvr/video.cgi?pwd=se@cret&chn={}",
        "http://nvr/api/stream.mp4?src=door{}&token=secret",
        "rtsps://nvr:7441/AbCdEfGh1234567{}",
    ],
)
def test_the_channels_of_one_recorder_differ(template):
    urls = [template.format(channel) for channel in range(3)]
    assert len(set(map(without_secrets, urls))) == 3
    assert len({default_device(None, [url]) for url in urls}) == 3


def test_a_new_password_keeps_the_name():
    url = "rtsp://admin:{0}@nvr/cam?channel=2&token={0}"
    assert default_device(None, [url.format("old")]) == default_device(None, [url.format("new")])
    assert default_device(None, ["rtsp://me:a&b=c@nvr/1"]) == default_device(None, ["rtsp://nvr/1"])


@pytest.mark.parametrize(
    ("camera", "sources", "name"),
    [
        ("0", [], "pi-a9d44c5d"),
        ("1", [], "pi-0fa347e9"),
        (None, ["clip.mp4"], "pi-927419c4"),
        (None, ["rtsp://admin:x@nvr/Streaming/Channels/201"], "pi-4fba9c2a"),
        (None, ["http://cam/?action=stream"], "pi-731fc524"),
        (None, ["http://cam/v?user=a&token=b"], "pi-4fab6ff3"),
        (None, ["rtsp://nvr/cam?channel=1&subtype=0"], "pi-4743c225"),
        (None, ["rtsp://nvr/user=a_password=b_channel=1_stream=0.sdp"], "pi-0e3fdd63"),
        (None, ["rtsp://nvr/user=a&channel=2&password=b"], "pi-c2e51651"),
    ],
)
def test_names_are_those_of_the_first_release(camera, sources, name):
    assert default_device(camera, sources) == name


def test_cloned_boards_differ(monkeypatch):
    first = default_device("0", ())
    monkeypatch.setattr(device_name, "system_file", lambda _: "5678")
    assert default_device("0", ()) != first
