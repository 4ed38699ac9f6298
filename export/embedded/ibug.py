"""Turning the teachers' answers into the 68 iBUG landmarks."""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation
from sklearn.linear_model import Ridge

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.faces.alignment import as_complex, as_points, mirror_landmarks, tracking_box
from edgefer.edge.faces.detectors.yunet import yunet_box

NEIGHBOURS = 60
RIDGE_PENALTY = 0.02
TEMPLATE_YAWS = range(-90, 91, 5)
TEMPLATE_PITCHES = range(-30, 31, 10)
# Five points barely tell pitch from the shape of a nose, so the fit prefers a level head.
PITCH_PENALTY = 6e-6


class MeshToIbug:
    """Writes each iBUG landmark as an affine combination of the nearest MediaPipe mesh points.

    The combination is the same for x, y and z, so it also holds for heads that are turned further
    than any of the marked faces that it is fitted on.
    """

    def __init__(self, meshes: Array, landmarks: Points) -> None:
        """Both are in the units of the same boxes, one for each face."""
        flat = meshes[..., :2]
        self._weights = np.zeros((landmarks.shape[1], flat.shape[1]), np.float32)
        for point, weights in enumerate(self._weights):
            offsets = flat - landmarks[:, point, None]
            nearest = np.argsort(np.linalg.norm(offsets, axis=2).mean(axis=0))[:NEIGHBOURS]
            # Offsets from the nearest mesh point make the weights sum to 1.
            origin = flat[:, nearest[0]]
            inputs = (flat[:, nearest] - origin[:, None]).transpose(0, 2, 1).reshape(-1, NEIGHBOURS)
            targets = (landmarks[:, point] - origin).ravel()
            weights[nearest] = Ridge(RIDGE_PENALTY, fit_intercept=False).fit(inputs, targets).coef_
            weights[nearest[0]] += 1 - weights.sum()

    def __call__(self, meshes: Array) -> Array:
        """Shape (..., 68, 3)."""
        return np.asarray(self._weights @ meshes)


def five_points(landmarks: Array) -> Array:
    """What YuNet marks: the eyes, the tip of the nose and the corners of the mouth."""
    parts = (slice(36, 42), slice(42, 48), slice(30, 31), slice(48, 49), slice(54, 55))
    return np.stack([landmarks[..., part, :].mean(axis=-2) for part in parts], axis=-2)


class HeadTemplate:
    """An average head in 3D, for faces in profile, where only YuNet's five points are known."""

    def __init__(self, frontal_shapes: Array) -> None:
        head = frontal_shapes.mean(axis=0)
        head = (head + mirror_landmarks(head)) / 2
        self._angles = np.array(list(itertools.product(TEMPLATE_YAWS, TEMPLATE_PITCHES)))
        # The axes point right, down and away, so both rotations are against the signals' signs.
        turns = Rotation.from_euler("YX", -self._angles, degrees=True).as_matrix()
        views = (head @ turns.transpose(0, 2, 1))[..., :2]
        marks = as_complex(five_points(views))
        middle = marks.mean(axis=1, keepdims=True)
        self._views = as_complex(views) - middle
        self._marks = marks - middle

    def fit(self, yunet_row: Array) -> tuple[Points, Array]:
        """The landmarks in the picture, and yaw, pitch and roll, of the best-fitting view."""
        marks = as_complex(yunet_row[4:14].reshape(5, 2))
        centred = marks - marks.mean()
        axes = self._marks.conj() @ centred / (np.abs(self._marks) ** 2).sum(axis=1)
        misses = (np.abs(axes[:, None] * self._marks - centred) ** 2).sum(axis=1)
        best = np.argmin(misses / np.abs(axes) ** 2 + PITCH_PENALTY * self._angles[:, 1] ** 2)
        axis = axes[best]
        # YuNet's rectangle gives the face's size more steadily than its five points do.
        own_side = tracking_box(as_points(self._views[best] * axis)).side
        axis *= (yunet_box(yunet_row).side / own_side) ** 0.5
        angles = np.array((*self._angles[best], np.angle(axis, deg=True)), np.float32)
        return as_points(self._views[best] * axis + marks.mean()), angles
