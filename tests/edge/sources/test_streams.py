"""Live streams and recordings behind a URL, from servers on the loopback address."""

import itertools
import traceback

import pytest
from servers import file_server, rtsp_camera, stream_server
from support import assert_one_line, cli, encode, needs, records, wait_until, write_photo

import edgefer
from edgefer.edge.core.text import without_secrets
from edgefer.edge.sources import live, streams


def test_a_stalled_stream_is_reopened(faces, monkeypatch):
    monkeypatch.setattr(live, "STALL_S", 0.7)
    with (
        stream_server(faces["neutral"], stall_after=15) as address,
        edgefer.frames(f"http://{address}/live") as stream,
    ):
        wait_until(lambda: next(stream) and stream.reconnects)
        assert next(stream).image.shape == (480, 640, 3)


@needs("ffmpeg")
@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv", "a.h264"])
def test_a_recording_is_read_once_and_a_lost_connection_is_named(tmp_path, name, ranges):
    encode(tmp_path / name, *["-movflags", "faststart"] * name.endswith("mp4"))
    with file_server(tmp_path, ranges=ranges) as address:
        source = edgefer.frames(f"http://{address}/{name}")
        assert [frame.number for frame in itertools.islice(source, 200)] == list(range(90))
    with file_server(tmp_path, ranges=ranges, drop_at=0.5) as address:
        source = edgefer.frames(f"http://{address}/{name}")
        assert next(source).number == 0
        with pytest.raises(edgefer.SourceError, match="broke off after"):
            list(itertools.islice(source, 200))


@needs("ffmpeg")
def test_a_recording_of_unstated_length_is_not_played_again(tmp_path):
    encode(tmp_path / "a.ts")
    with file_server(tmp_path, ranges=False, length=False) as address:
        frames = list(itertools.islice(edgefer.frames(f"http://{address}/a.ts"), 200))
    assert frames[-1].number == 89


@needs("ffmpeg")
@pytest.mark.parametrize("missing", ["a1.ts", "a2.ts"])
def test_a_playlist_with_a_missing_part_is_named(tmp_path, missing):
    encode(tmp_path / "a.m3u8", "-hls_time", 1)
    with file_server(tmp_path) as address:
        assert len(list(edgefer.frames(f"http://{address}/a.m3u8"))) == 90
        (tmp_path / missing).unlink()
        with pytest.raises(edgefer.SourceError, match="lacks parts"):
            list(edgefer.frames(f"http://{address}/a.m3u8"))


@needs("ffmpeg")
def test_a_playlist_without_an_end_is_live(tmp_path):
    encode(tmp_path / "a.m3u8", "-hls_time", 1, "-hls_flags", "omit_endlist")
    with file_server(tmp_path) as address, edgefer.frames(f"http://{address}/a.m3u8") as source:
        assert source.is_live


def test_a_snapshot_address_is_asked_again_and_again(faces, tmp_path):
    write_photo(tmp_path / "now.jpg", faces["neutral"])
    with file_server(tmp_path) as address, edgefer.frames(f"http://{address}/now.jpg") as source:
        assert len(list(itertools.islice(source, 3))) == 3


@needs("ffmpeg")
def test_rtsp_waits_for_a_keyframe_that_is_further_off_than_a_stall(tmp_path, monkeypatch):
    # The 600 frames before the keyframe outlast FFmpeg's probing, and then the stall limit.
    monkeypatch.setattr(live, "STALL_S", 1.5)
    h264 = encode(tmp_path / "a.h264", "-g", 1000, "-bf", 0, frames=600).read_bytes()
    with rtsp_camera(h264, first_frame=1, fps=200) as address:
        with edgefer.frames(f"rtsp://{address}/live") as source:
            assert next(source).size == (96, 64)
            assert source.is_live
        monkeypatch.setattr(streams, "KEYFRAME_WAIT_S", 0.1)
        with pytest.raises(edgefer.SourceError, match="no keyframe"):
            next(edgefer.frames(f"rtsp://{address}/live"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"),
        ("a.mp4", "ffconcat version 1.0\nfile '{url}'\n"),
    ],
)
@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_local_file_opens_no_connection(tmp_path, name, text, scheme):
    requests = []
    with file_server(tmp_path, requests=requests) as address:
        (tmp_path / name).write_text(text.format(url=f"http://{address}/part.ts"))
        with pytest.raises(edgefer.SourceError, match="no video"):
            list(edgefer.frames(f"{scheme}{tmp_path / name}"))
    assert not requests


def test_a_password_is_in_no_traceback(tmp_path):
    with file_server(tmp_path) as address:
        url = f"http://admin:hunter2@{address}/absent"
        with pytest.raises(edgefer.SourceError, match="cannot open") as refusal:
            edgefer.frames(url)
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def test_a_stream_password_is_in_no_output(faces, tmp_path):
    with stream_server(faces["neutral"]) as address:
        url = f"http://admin:hunter2@{address}/live?token=hunter2"
        served = cli("run", url, "--frames", 3, "--jsonl", "-", "--csv", tmp_path / "a.csv")
    assert records(served.stdout)[0]["source"] == f"http://{address}/live?***"
    refused = cli("run", url)
    assert_one_line(refused, 1, "cannot open")
    others = [cli("classify", url), cli("info", url), cli("run", url.replace("//", "/")), cli(url)]
    others.append(cli("run", "--camera", url))
    for finished in (served, refused, *others):
        assert "hunter2" not in finished.stdout + finished.stderr
    assert "hunter2" not in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:s3/c?r#e@t@camera/1",
        "rtsp://camera/user=admin_password=s3cret_channel=1",
        "http://camera/video.cgi?user=admin&pwd=s3@cret",
    ],
)
def test_passwords_typed_unescaped(url):
    assert not any(part in without_secrets(url) for part in ("s3", "cret", "e@t"))
