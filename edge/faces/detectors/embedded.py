"""The embedded face detector."""

import cmath
import math

import cv2
import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Image
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import LOG_LEVELS
from edgefer.edge.faces.detectors import grid
from edgefer.edge.faces.detectors.scaling import search_step, shrink
from edgefer.edge.faces.interfaces import Detection

PYRAMID_STEP = 2.7
MIN_LEVEL_SIDE = 14
"""The pyramid ends when its shorter side has fewer pixels than this."""
MAX_CELLS = 2000
"""The most proposals from one level of the pyramid. The best cells are kept."""
MAX_LOGIT = 30
SAME_FACE_OFFSET = 0.3


class EmbeddedDetector:
    """Finds faces from about 14 pixels of the shrunk picture up to the picture's own size."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        self._network = engine.load(artifact, "detector")
        self._min_logit: float = artifact.preprocessing["min_logit"]

    def detect(self, image: Image, short_side: int) -> list[Detection]:
        level = shrink(image, search_step(image, short_side))
        candidates: list[Detection] = []
        while min(level.shape) >= MIN_LEVEL_SIDE:
            candidates += self._scan(level, image)
            level = shrink(level, PYRAMID_STEP)
        detections: list[Detection] = []
        for candidate in sorted(candidates, key=lambda found: -found.odds):
            if all(not _same_face(candidate.box, kept.box) for kept in detections):
                detections.append(candidate)
        return detections

    def _scan(self, level: Image, image: Image) -> list[Detection]:
        cells = self._network(cv2.LUT(level, LOG_LEVELS)[None])
        rows, columns = np.nonzero(cells[0] > self._min_logit)
        best = np.argsort(-cells[0, rows, columns])[:MAX_CELLS]
        step_x = image.shape[1] / level.shape[1]
        step_y = image.shape[0] / level.shape[0]
        found = []
        for row, column in zip(rows[best].tolist(), columns[best].tolist(), strict=True):
            logit, right, down, log_side, roll = cells[:, row, column].tolist()
            x = (grid.FIRST_CELL + (column + right) * grid.STRIDE + 0.5) * step_x - 0.5
            y = (grid.FIRST_CELL + (row + down) * grid.STRIDE + 0.5) * step_y - 0.5
            axis = cmath.rect(grid.TYPICAL_SIDE * math.exp(log_side) * step_x, roll)
            found.append(Detection(CropBox(complex(x, y), axis), math.exp(min(logit, MAX_LOGIT))))
        return found


def _same_face(one: CropBox, other: CropBox) -> bool:
    return one.offset_to(other) < SAME_FACE_OFFSET and 0.5 < one.side / other.side < 2
