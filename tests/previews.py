"""Helpers for the tests of triggers and of the preview."""

import http.client
import json
import re
from contextlib import closing

import numpy as np

import edgefer
from edgefer.edge.core.labels import SIGNALS
from edgefer.edge.core.results import Moment
from edgefer.edge.tools.panel.panel import Panel
from edgefer.edge.tools.panel.saved import SavedChanges, Setup


def made_face(face_id=1, label="neutral", box=(200, 150, 150, 150), scores=None, **signals):
    scores = scores or {"neutral": 1.0, "happiness": 0.0}
    landmarks = np.zeros((68, 2), np.float32)
    signals = dict.fromkeys(SIGNALS, 0.0) | signals
    return edgefer.Face(
        face_id, box, label, scores.get(label, 0.0), scores, landmarks, None, signals
    )


def made_result(faces, time_s=0.0):
    return edgefer.Result(faces, 1.0, Moment("camera 0", round(30 * time_s), time_s))


def make_panel(recognizer, **given):
    setup = Setup(**{"model": "default"} | given)
    return Panel(recognizer, setup, SavedChanges(["camera 0"]), keeps_pause=True)


class Viewer:
    """Asks a preview on loopback, given the line that holds its link."""

    def __init__(self, line, token=None):
        port, printed = re.search(r":(\d+)/\?token=(\S+)", line).groups()
        self.port = int(port)
        self.token = token or printed

    def ask(self, path, body=None, **headers):
        """The status and the text of the answer. A request with a body is a POST."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    def ask_with_token(self, path, body=None, **headers):
        return self.ask(path, body, Authorization=f"Bearer {self.token}".encode(), **headers)

    def state(self):
        return json.loads(self.ask_with_token("/state")[1])

    def change(self, command, **arguments):
        status, text = self.ask_with_token(f"/control/{command}", json.dumps(arguments))
        assert status == 200, text
