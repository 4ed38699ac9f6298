"""A clip as 16 steps of HOG, HOF and backbone features; for both training and inference."""

from typing import Any

import cv2
import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import ramp, unit
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import LANDMARK_COUNT, CropBox, aligned_box, upright_shape
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.backbone import Backbone, backbone_reads_colour
from edgefer.edge.models.sequence.fusion.head_movement import head_movement
from edgefer.edge.models.sequence.movement import MovementGauge
from edgefer.kernels import flow_histograms, gradient_histograms

STEPS = 16
PAPER_FIRST_FRAME = 26
SIDE = 64
# Brows, lids, nose wings, lips and chin; and for HOG inner brows, upper lids and lips.
HOF_POINTS = np.array([18, 21, 22, 25, 37, 44, 41, 46, 31, 35, 48, 54, 51, 57, 62, 8])
HOG_POINTS = np.array([21, 22, 37, 44, 48, 54, 51, 57])
HOF_BINS, HOG_BINS = 12, 8
HOF_RADIUS, HOG_RADIUS = 4, 6
HOF_LENGTH = STEPS * len(HOF_POINTS) * HOF_BINS
NEAR_PEAK = 0.7
# In speech an expression can peak at any time, so the default adds the clip's mean to each step.
MEAN_WEIGHT = 2
LIVELY_SPREAD = (0.002, 0.005)
LIVELY_S = (0.3, 1.2)
MAX_SUMMED_GAP_S = 1.0
"""Flow that is summed over a longer gap is mostly noise, so it is taken between its two ends."""


class ClipEncoder:
    """Histograms are computed once, as each frame comes; the backbone sees only the chosen frames.

    Each frame stores the running sum of the flow histograms. The flow between any two frames is
    then one subtraction, whatever the frame rate and whichever frames were skipped.
    """

    keeps_pictures = False

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        self.artifact = artifact
        settings = artifact.preprocessing
        self._as_paper = settings["variant"] == "paper"
        self.has_histograms: bool = settings["histograms"]
        self._reads_speech: bool = settings.get("speech", False)
        self._reads_head: bool = settings.get("head_movement", False)
        self._size: int = settings.get("backbone_size", 0)
        self._backbone = Backbone(artifact, engine) if self._size else None
        self.reads_colour = backbone_reads_colour(artifact)
        face_shape = (self._size, self._size, 3) if self.reads_colour else (self._size, self._size)
        self._record = np.dtype(
            [
                ("landmarks", "f4", (LANDMARK_COUNT, 2)),
                ("flow", "f8", (len(HOF_POINTS) * HOF_BINS,)),
                ("gradients", "f4", (len(HOG_POINTS), HOG_BINS)),
                ("flow_face", "u1", (SIDE, SIDE)),
                ("flow_points", "f4", (len(HOF_POINTS), 2)),
                ("face", "u1", face_shape),
            ]
        )

    def describe(self, seen: SeenFace) -> Array:
        image, landmarks, memory = seen.image, seen.landmarks, seen.memory
        centre, axis = aligned_box(landmarks)
        record = np.zeros((), self._record)
        record["landmarks"] = landmarks
        if self._size:
            record["face"] = crop(
                image, CropBox(centre, axis), self._size, colour=self.reads_colour
            )
        if self.has_histograms:
            # The crop follows the head, so that its movement makes no flow. It takes in the chin.
            box = CropBox(centre + 0.05j * axis, 1.1 * axis)
            face = crop(image, box, SIDE)
            points = (box.to_square(landmarks) + 0.5) * SIDE - 0.5
            record["gradients"] = gradient_histograms(
                face, points[HOG_POINTS], radius=HOG_RADIUS, bins=HOG_BINS
            )
            record["flow_face"] = face
            record["flow_points"] = points[HOF_POINTS]
            if (previous := memory.get("record")) is not None:
                record["flow"] = previous["flow"] + _flow_between(previous, record)
            memory["record"] = record
        return record

    def summarize(
        self, features: Array, times_s: Array, vectors: dict[float, Array] | None = None
    ) -> Array:
        """One record, with a field for each of `parts`.

        Args:
            vectors: The backbone's output by the frame's time. Those that are missing are added.
        """
        parts = self.parts(features, times_s, {} if vectors is None else vectors)
        return np.array(
            tuple(parts.values()), [(name, "f4", np.shape(v)) for name, v in parts.items()]
        )

    def parts(self, features: Array, times_s: Array, vectors: dict[float, Array]) -> dict[str, Any]:
        """The clip's features, and what the model needs to know about its movement."""
        shapes = upright_shape(features["landmarks"])
        gauge = MovementGauge(shapes[0])
        signals = gauge.signals(shapes)
        positions = self._positions(signals)
        # Live, the first frame is the face at rest, which may lie long before the others.
        later = slice(min(1, len(shapes) - 1), None)
        hog_hof = steps = head = np.empty(0)
        if self.has_histograms:
            hog_hof = self._histograms(features, times_s, positions)
        if self._backbone:
            frames = np.rint(positions[1:]).astype(int)
            step_times_s = times_s[frames].tolist()
            for frame, time_s in zip(frames, step_times_s, strict=True):
                if time_s not in vectors:
                    vectors[time_s] = self._backbone(features["face"][frame])
            steps = np.stack([vectors[time_s] for time_s in step_times_s])
        if self._reads_head:
            head = head_movement(features["landmarks"][later], times_s[later])
        ends = gauge.ends(shapes)
        return {
            "moves": ends.moves,
            "onset": ends.onset,
            "peak": ends.peak,
            "hog_hof": hog_hof,
            "steps": steps,
            "head": head,
            "liveliness": _liveliness(signals[later], times_s[later]),
        }

    def _positions(self, signals: Array) -> Array:
        """The 17 fractional frame numbers between which the steps lie."""
        if self._as_paper:
            return _paper_positions(len(signals))
        if self._reads_speech:
            # Speech has no one peak, and the last of many would jump about as a live window grows.
            return np.linspace(0, len(signals) - 1, STEPS + 1)
        return _moving_positions(signals)

    def _histograms(self, features: Array, times_s: Array, positions: Array) -> Array:
        """The paper's 4,096 values: HOF for each of the 16 steps, then HOG at the end of each."""
        flows = features["flow"]
        if len(times_s) > 1 and times_s[1] - times_s[0] > MAX_SUMMED_GAP_S:
            flows = np.vstack([flows[1] - _flow_between(features[0], features[1]), flows[1:]])
        hof = np.sqrt(np.diff(_interpolated(flows, positions), axis=0).clip(0))
        hog = unit(_interpolated(features["gradients"], positions[1:]), axis=-1).reshape(STEPS, -1)
        weight = 0 if self._as_paper else MEAN_WEIGHT
        return np.concatenate(
            [unit(part + weight * part.mean(axis=0)).ravel() for part in (hof, hog)]
        )


def _flow_between(before: Array, after: Array) -> Array:
    """The flow histograms from one frame's record to another's."""
    faces = before["flow_face"], after["flow_face"]
    flow = cv2.calcOpticalFlowFarneback(
        *faces, np.empty((SIDE, SIDE, 2), np.float32), 0.5, 2, 9, 2, 5, 1.1, 0
    )
    return flow_histograms(flow, before["flow_points"], radius=HOF_RADIUS, bins=HOF_BINS).ravel()


def _liveliness(signals: Array, times_s: Array) -> float:
    """0 for frames too few or too still to show a manner of moving, and up to 1 for speech."""
    spread = float(np.sqrt(signals.var(axis=0).sum()))
    return ramp(spread, *LIVELY_SPREAD) * ramp(float(times_s[-1] - times_s[0]), *LIVELY_S)


def _paper_positions(frames: int) -> Array:
    """Frames 26 to 42; in a clip that ends before those, 17 positions spread over all of it."""
    if frames > PAPER_FIRST_FRAME + STEPS:
        return PAPER_FIRST_FRAME + np.arange(STEPS + 1.0)
    return np.linspace(0, frames - 1, STEPS + 1)


def _moving_positions(signals: Array) -> Array:
    """17 fractional frame numbers with equal movement between them, up to the face's last peak."""
    departures = np.linalg.norm(signals - signals[0], axis=1)
    last = np.flatnonzero(departures >= NEAR_PEAK * departures.max())[-1]
    strides = np.linalg.norm(np.diff(signals[: last + 1], axis=0), axis=1) + 1e-6
    travelled = np.concatenate([[0], np.cumsum(strides)])
    return np.asarray(
        np.interp(np.linspace(0, travelled[-1], STEPS + 1), travelled, np.arange(last + 1))
    )


def _interpolated(rows: Array, positions: Array) -> Array:
    """Rows at fractional positions, interpolated linearly."""
    before, after = rows[np.floor(positions).astype(int)], rows[np.ceil(positions).astype(int)]
    return np.asarray(
        before + (after - before) * (positions % 1).reshape(-1, *[1] * (rows.ndim - 1))
    )
