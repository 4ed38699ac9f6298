"""The preview, as the frame loop sees it.

The loop only leaves its latest frame here. Viewers ask for it, and it is encoded in another
thread: with no viewer nothing is encoded, and a slow one just asks less often.
"""

import base64
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.records import face_record
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.colours import label_colours
from edgefer.edge.outputs.controls import Controls
from edgefer.edge.outputs.output import Output
from edgefer.edge.outputs.preview.access import Access
from edgefer.edge.outputs.preview.routes import build_app
from edgefer.edge.outputs.preview.server import Server
from edgefer.edge.outputs.preview.timeline import Timeline
from edgefer.edge.sources.source import Source, View

REFRESH_S = 1 / 15
PICTURE = View(size=(960, 960))
JPEG_QUALITY = 75
VIEWER_GONE_S = 3.0


class PreviewOutput(Output):
    """Serves the page from its construction until it is closed."""

    def __init__(self, access: Access, controls: Controls, *, landmarks: bool) -> None:
        self._viewed = threading.Event()
        self._controls = controls
        self._omit = ("stretch",) if landmarks else ("stretch", "landmarks")
        self._timeline = Timeline()
        self._latest: tuple[Frame, Result] | None = None
        # Each thread that handles pictures keeps some megabytes, so only one does.
        self._renderer = ThreadPoolExecutor(1, "preview-pictures")
        self._rendered: tuple[Result, dict[str, Any]] | None = None
        self._rendered_s = 0.0
        self._server = Server(access, build_app(access, controls, self.state, self._viewed.set))
        self.link = access.link(self._server.port)

    def begin(self, source: Source) -> None:
        self._timeline.interrupt()

    def write(self, frame: Frame, result: Result) -> None:
        self._latest = frame, result
        self._timeline.add(result, time.monotonic())

    def interrupt(self) -> None:
        self._timeline.interrupt()

    def close(self) -> None:
        self._server.close()
        self._renderer.shutdown()

    def wait_for_viewer(self, timeout_s: float) -> None:
        self._viewed.wait(timeout_s)
        # The wait must not count toward the frame rate.
        self._controls.monitor.interrupt()

    def linger_on_photo(self, timeout_s: float) -> None:
        """If the last frame was a photo, wait until nobody looks at it any more."""
        deadline = time.monotonic() + timeout_s
        shows_photo = self._latest and self._latest[0].is_photo
        while shows_photo and self._viewed.is_set() and time.monotonic() < deadline:
            self._viewed.clear()
            self._viewed.wait(VIEWER_GONE_S)

    def state(self) -> dict[str, Any]:
        """All that the page shows."""
        controls = self._controls
        health = controls.monitor.report()
        if health["status"] == "paused":
            self._latest = self._rendered = None
        latest = self._latest
        # A photo does not get old, as the last frame of a camera does.
        is_current = health["status"] == "ok" or bool(latest and latest[0].is_photo)
        return {
            **(self._renderer.submit(self._render, *latest).result() if latest else {"faces": []}),
            "is_current": is_current,
            "health": health,
            "colours": list(label_colours(controls.recognizer.labels).items()),
            "timeline": self._timeline.describe(time.monotonic(), is_running=is_current),
            "controls": controls.describe(),
        }

    def _render(self, frame: Frame, result: Result) -> dict[str, Any]:
        """The picture with its faces, which the page draws. All viewers share one rendering."""
        now = time.monotonic()
        rendered = self._rendered
        if not rendered or (rendered[0] is not result and now - self._rendered_s >= REFRESH_S):
            options = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
            jpeg = cv2.imencode(".jpg", PICTURE.apply(frame.image), options)[1]
            content = {
                "source": frame.source,
                "size": frame.size,
                "jpeg": base64.b64encode(jpeg.data).decode(),
                "faces": [face_record(face, self._omit) for face in result.faces],
            }
            rendered = self._rendered = result, content
            self._rendered_s = now
        return rendered[1]
