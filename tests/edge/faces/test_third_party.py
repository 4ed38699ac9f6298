import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import DEMO_CLIP, empty

import edgefer
from edgefer.edge.artifact import load_artifact

PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
needs_predictor = pytest.mark.skipif(not PREDICTOR.exists(), reason="needs Debian's libdlib-data")
FACEMESH = os.environ.get("EDGEFER_TEST_FACEMESH")
needs_facemesh = pytest.mark.skipif(not FACEMESH, reason="EDGEFER_TEST_FACEMESH names no file")


@needs_predictor
def test_the_papers_front_end_agrees_with_the_embedded_one(recognizer, faces):
    papers = edgefer.Recognizer(detector="dlib", landmarker=f"dlib:{PREDICTOR}")
    (theirs,), (ours,) = (r.process(faces["happiness"]).faces for r in (papers, recognizer))
    assert theirs.label == "happiness"
    assert 0 < np.linalg.norm(theirs.landmarks - ours.landmarks, axis=1).mean() < 0.04 * ours.box[2]


@needs_predictor
def test_a_landmarker_that_the_model_does_not_tolerate_is_refused():
    strict = replace(load_artifact("geometry"), also_landmarkers=[])
    with pytest.raises(edgefer.ModelError, match="does not tolerate dlib"):
        edgefer.Recognizer(strict, landmarker=f"dlib:{PREDICTOR}")


@needs_facemesh
def test_facemesh_gives_68_points(recognizer, faces):
    meshed = edgefer.Recognizer(landmarker=f"facemesh:{FACEMESH}")
    (theirs,), (ours,) = (r.process(faces["happiness"]).faces for r in (meshed, recognizer))
    assert theirs.label == "happiness"
    assert 0 < np.linalg.norm(theirs.landmarks - ours.landmarks, axis=1).mean() < 0.05 * ours.box[2]
    assert meshed.finder.in_photo(faces["neutral"])[0].mesh.shape == (468, 2)
    assert not meshed.process(empty()).faces


def test_another_tflite_file_is_not_taken_for_facemesh(tmp_path):
    (path := tmp_path / "other.tflite").write_bytes(
        load_artifact("landmarker").networks["landmarker.tflite"]
    )
    with pytest.raises(edgefer.ModelError, match="is not FaceMesh"):
        edgefer.Recognizer(landmarker=f"facemesh:{path}")


def test_viola_jones_works_or_says_what_to_install(faces):
    if hasattr(cv2, "CascadeClassifier"):
        assert edgefer.Recognizer(detector="haar").process(faces["neutral"]).faces
    else:
        with pytest.raises(edgefer.ModelError, match="opencv-python-headless<5"):
            edgefer.Recognizer(detector="haar")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"detector": "yunet"}, "yunet:FILE"),
        ({"detector": "yunet:gone.onnx"}, "no file gone.onnx"),
        ({"detector": f"yunet:{DEMO_CLIP}"}, "not YuNet"),
        ({"landmarker": f"dlib:{DEMO_CLIP}"}, "not dlib's"),
        ({"landmarker": "mine"}, "embedded, dlib:FILE or facemesh"),
        ({"landmarker": f"facemesh:{DEMO_CLIP}"}, "not FaceMesh"),
    ],
)
def test_wrong_choices_are_named(choice, message):
    with pytest.raises(edgefer.EdgeferError, match=message):
        edgefer.Recognizer(**choice)
