"""Network streams."""

import logging
import re
import time
from contextlib import closing
from typing import TYPE_CHECKING

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.text import without_secrets
from edgefer.edge.sources import live
from edgefer.edge.sources.source import Source, View
from edgefer.edge.sources.video import VideoSource

if TYPE_CHECKING:
    from edgefer.edge.sources.decoding import Decoder

log = logging.getLogger(__name__)

KEYFRAME_WAIT_S = 60.0
"""How long data may arrive without a picture. Cameras that save bandwidth send few keyframes."""
ONE_CORE_PIXELS = 1280 * 720
_OPTIONS = {
    # Over UDP, a busy board loses packets and gets smeared pictures.
    "rtsp_flags": "prefer_tcp",
    # On a connection that it keeps, FFmpeg 9 aborts the process if HLS lacks its last part.
    "http_persistent": "0",
}


def is_url(source: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source) is not None


def open_stream(url: str, view: View) -> Source:
    name = without_secrets(url)
    decoder = _connect(url, name)
    # The size of a playlist says nothing about its parts.
    has_size = decoder.size_bytes and decoder.format_name not in ("hls", "dash")
    # A recording ends, and none of its frames may be dropped.
    if not _sends_photos(decoder) and (has_size or decoder.duration_s):
        return VideoSource(name, decoder, view)
    return live.LiveSource(name, _LiveStream(url, name, decoder).feed, view)


def _connect(url: str, name: str) -> "Decoder":
    from edgefer.edge.sources.decoding import Decoder, NotOpened

    try:
        return Decoder(url, name, _OPTIONS, (live.START_S, live.STALL_S))
    except NotOpened:
        hint = "check its address, password and network"
        raise SourceError(f"cannot open {name}", hint) from None


def _sends_photos(decoder: "Decoder") -> bool:
    """MJPEG and a camera's snapshot address are live, whatever length they state."""
    name = decoder.format_name
    return name in ("mpjpeg", "image2") or name.endswith("_pipe")


class _LiveStream:
    """The connections to one live URL, of which the first is open already."""

    def __init__(self, url: str, name: str, decoder: "Decoder") -> None:
        self._url = url
        self._name = name
        self._unused: Decoder | None = decoder
        # The first packet of the last connection, if it was the server that ended that one.
        self._finished_start: object = None

    def feed(self) -> live.Feed:
        decoder = self._unused or _connect(self._url, self._name)
        self._unused = None
        if 0 < decoder.pixels <= ONE_CORE_PIXELS:
            decoder.use_one_core()
        else:
            decoder.use_all_cores()
        deadline = time.monotonic() + KEYFRAME_WAIT_S
        with closing(decoder), closing(decoder.pictures()) as pictures:
            for decoded in pictures:
                # If the same data comes again, this is a recording whose server states no length.
                if self._finished_start and decoder.first_packet == self._finished_start:
                    log.warning(
                        "%s is a recording of unknown length; frames may be missing", self._name
                    )
                    return
                if decoded:
                    deadline = time.monotonic() + KEYFRAME_WAIT_S
                elif time.monotonic() > deadline:
                    raise SourceError(
                        f"{self._name} sent no keyframe in {KEYFRAME_WAIT_S:g} s",
                        hint="shorten the keyframe interval in the camera's settings",
                    )
                yield decoded[0] if decoded else None
        has_finished = not decoder.has_stalled and not _sends_photos(decoder)
        self._finished_start = decoder.first_packet if has_finished else None
        raise SourceError(f"{self._name} gives no frames")
