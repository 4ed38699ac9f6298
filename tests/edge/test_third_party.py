from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import DEMO_CLIP

import edgefer
from edgefer.edge.artifact import load_artifact

PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
needs_predictor = pytest.mark.skipif(not PREDICTOR.exists(), reason="needs Debian's libdlib-data")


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
        ({"landmarker": "mine"}, "embedded or dlib"),
    ],
)
def test_wrong_choices_are_named(choice, message):
    with pytest.raises(edgefer.EdgeferError, match=message):
        edgefer.Recognizer(**choice)
