"""Runs MediaPipe's Face Landmarker on square RGB pictures that arrive on standard input.

usage: python mediapipe_teacher.py TASK_FILE SIDE OUTPUT.npz

MediaPipe needs NumPy 1, so this script runs in an environment of its own and imports nothing
from edgefer. A picture in which it finds no face gets NaN for every value.
"""

import sys

import mediapipe
import numpy as np

MESH_POINTS = 478
BLENDSHAPES = 52


def main(task_file: str, side: int, output: str) -> None:
    options = mediapipe.tasks.vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model_asset_path=task_file),
        # The pictures are known to hold a face, so a faint detection is enough.
        min_face_detection_confidence=0.2,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    landmarker = mediapipe.tasks.vision.FaceLandmarker.create_from_options(options)
    meshes, rotations, blendshapes = [], [], []
    names = []
    while content := sys.stdin.buffer.read(side * side * 3):
        pixels = np.frombuffer(content, np.uint8).reshape(side, side, 3)
        result = landmarker.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels))
        if result.face_landmarks:
            meshes.append(np.array([(p.x, p.y, p.z) for p in result.face_landmarks[0]]))
            rotations.append(result.facial_transformation_matrixes[0][:3, :3].copy())
            blendshapes.append(np.array([shape.score for shape in result.face_blendshapes[0]]))
            names = [shape.category_name for shape in result.face_blendshapes[0]]
        else:
            meshes.append(np.full((MESH_POINTS, 3), np.nan))
            rotations.append(np.full((3, 3), np.nan))
            blendshapes.append(np.full(BLENDSHAPES, np.nan))
    np.savez(
        output,
        meshes=np.array(meshes, np.float32),
        rotations=np.array(rotations, np.float32),
        blendshapes=np.array(blendshapes, np.float32),
        names=np.array(names),
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
