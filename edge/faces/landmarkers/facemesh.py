"""MediaPipe's FaceMesh on LiteRT, from a file that the user has."""

from pathlib import Path

import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.files import read_limited
from edgefer.edge.engines import litert
from edgefer.edge.faces.alignment import CropBox, tracking_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import MESH_POINTS, Fit, Landmarker

SIZE = 192
MAX_BYTES = 1 << 27
# FaceMesh expects a crop 1.5 times the box of its points. These give that crop's side and its
# downward shift, in units of the tracking box's side.
CROP_SIDE = 1.16
CROP_DROP = -0.04

# Each iBUG landmark is the midpoint of the two mesh points that best fit annotated training faces.
_PAIRS = np.array([
    (127, 127), (137, 234), (132, 137), (215, 215), (138, 172), (136, 150), (149, 149), (148, 148),
    (152, 152), (377, 400), (378, 378), (365, 365), (367, 397), (435, 435), (361, 366), (366, 454),
    (356, 356), (70, 156), (70, 105), (66, 105), (65, 107), (9, 221), (285, 336), (282, 336),
    (282, 334), (293, 293), (300, 383), (193, 417), (197, 197), (3, 281), (4, 4), (60, 98),
    (97, 97), (164, 370), (326, 326), (460, 460), (7, 7), (158, 161), (157, 158), (112, 133),
    (26, 145), (23, 163), (382, 382), (385, 385), (386, 388), (249, 263), (373, 373), (374, 380),
    (61, 61), (39, 80), (11, 37), (0, 12), (267, 302), (269, 415), (291, 291), (335, 404),
    (314, 314), (17, 17), (84, 84), (91, 181), (78, 78), (82, 82), (13, 13), (268, 268),
    (292, 292), (317, 317), (14, 14), (87, 87),
])  # fmt: skip


class FaceMeshLandmarker:
    """`guide` places the crop and says whether a face is there, so that tracking is unchanged."""

    kind = "facemesh"
    reads_colour = True

    def __init__(self, file: Path, guide: Landmarker, threads: int) -> None:
        wrong = ModelError(
            f"{file} is not FaceMesh",
            hint="give face_landmark.tflite from the mediapipe 0.10.21 wheel",
        )
        content = read_limited(file, ModelError, MAX_BYTES)
        try:
            signature = litert.signature(content)
            self._network = litert.load(content, threads)
        except (ValueError, RuntimeError) as error:
            raise wrong from error
        if signature.inputs != [(1, SIZE, SIZE, 3)] or signature.output[-1:] != (3 * MESH_POINTS,):
            raise wrong
        self._guide = guide

    def locate(self, image: Image, box: CropBox) -> Fit:
        rough = self._guide.locate(image, box)
        centre, axis = tracking_box(rough.landmarks)
        box = CropBox(centre + CROP_DROP * 1j * axis, CROP_SIDE * axis)
        rgb = crop(image, box, SIZE, colour=True)[..., ::-1].transpose(2, 0, 1)
        points = self._network(rgb / np.float32(255)).reshape(MESH_POINTS, 3)[:, :2]
        mesh = box.to_picture(points / SIZE - 0.5)
        return Fit(mesh[_PAIRS].mean(axis=1), rough.attributes, mesh)
