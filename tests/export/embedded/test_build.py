"""The training of the embedded models, end to end at a tiny size.

The data is made from the demo clip, and the shipped networks stand in for the teachers.
"""

import csv
from functools import partial

import cv2
import numpy as np
import pytest
from support import deep, empty, noisy, placed, write_photo

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.labels import ACTIONS, EXPRESSIONS
from edgefer.edge.faces.alignment import aligned_box, tracking_box
from edgefer.edge.faces.crop import crop
from edgefer.export.embedded import corpus, pseudo_labels, training_data
from edgefer.export.embedded.ibug import five_points

BLENDSHAPES = list(dict.fromkeys(("_neutral", *ACTIONS)))


def write_data(root, demo, recognizer):
    rng = np.random.default_rng(0)
    for folder in ("landmarks/train", "scenes", "fairface/train", "london"):
        for number, frame in enumerate(demo[:: 5 if "fairface" in folder else 24]):
            photo = noisy(placed(frame, (224, 235), onto=empty((448, 448))), rng, 3)
            path = write_photo(root / folder / f"{number}.jpg", photo)
            points = recognizer.process_photo(photo).faces[0].landmarks + 1
            np.savetxt(path.with_suffix(".pts"), points, header="\n\n")
    for folder in ("rooms/train", "cats"):
        for number in range(3):
            write_photo(root / folder / f"{number}.jpg", noisy(empty((160, 120)), rng, 40))
    write_photo(root / "fairface/measure/5.jpg", photo)
    with (root / "fairface/labels.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("file", "age", "race"), ("val/5.jpg", "20-29", "averaged")])


def made_up_ferplus(demo, recognizer):
    faces = [(frame, recognizer.process_photo(frame).faces[0]) for frame in demo[::2]]
    images = np.stack([crop(frame, aligned_box(face.landmarks), 48) for frame, face in faces])
    labels = np.array([EXPRESSIONS.index(face.label) for _, face in faces])
    # The demo shows five of the labels, and training needs all eight.
    labels[:9] = [1, 2, 3] * 3
    return corpus.VotedFaces(images, 10 * np.eye(8)[labels], labels, labels)


@pytest.fixture
def stand_in_teachers(monkeypatch, recognizer):
    finder, rng = recognizer.finder, np.random.default_rng(0)

    def yunet_rows(images, _):
        for image in images:
            rows = [
                [*cv2.boundingRect(face.landmarks), *five_points(face.landmarks).ravel(), 0.9]
                for face in finder.in_photo(image)
            ]
            yield image, np.array(rows, np.float32).reshape(-1, 15)

    def mediapipe_labels(faces, *_):
        shapes = [box.to_square(finder.landmarker.locate(i, box).landmarks) for i, box in faces]
        meshes = np.pad(np.array(shapes)[:, np.arange(478) % 68], ((0, 0), (0, 0), (0, 1)))
        meshes[:, 4] = meshes[:, 30]
        blendshapes = 0.29 * rng.random((len(meshes), len(BLENDSHAPES)))
        angles = rng.normal(0, 2, (len(meshes), 3))
        return pseudo_labels.MeshLabels(meshes, angles, blendshapes, BLENDSHAPES)

    def dlib_landmarks(faces, *_):
        return np.array(
            [box.to_square(finder.landmarker.locate(i, box).landmarks) for i, box in faces]
        )

    for teacher in (yunet_rows, mediapipe_labels, dlib_landmarks):
        monkeypatch.setattr(training_data, teacher.__name__, teacher)


@deep
@pytest.mark.usefixtures("stand_in_teachers")
def test_every_stage_makes_a_file_that_the_runtime_uses(tmp_path, monkeypatch, demo, recognizer):
    import timm
    from timm.optim.muon import Muon

    from edgefer.export.deep.convert import networks
    from edgefer.export.embedded import build, expression, geometry, landmark_crops, teacher

    fer, create_model = made_up_ferplus(demo, recognizer), timm.create_model
    monkeypatch.setattr(corpus, "read_ferplus", lambda *_: fer)
    monkeypatch.setattr(
        timm,
        "create_model",
        lambda *_, **__: create_model("test_vit", img_size=teacher.SIZE, num_classes=8),
    )
    monkeypatch.setattr(networks, "find_spec", lambda _: None)  # converting for LiteRT is slow
    # Muon's iterations are in bfloat16, which many processors only emulate.
    monkeypatch.setattr("edgefer.export.deep.loop.Muon", partial(Muon, ns_steps=1))
    monkeypatch.setattr("edgefer.edge.faces.detectors.embedded.MAX_CELLS", 20)
    monkeypatch.setattr(build, "CALIBRATION_SAMPLES", 24)
    monkeypatch.setattr(build, "MINING_MIN_LOGIT", -9.0)
    monkeypatch.setattr(geometry, "RANKED_FACES", 60)
    monkeypatch.setattr(expression, "MIN_RESTING_SCORE", 0)
    monkeypatch.setattr(expression, "BATCH", 16)
    monkeypatch.setattr(teacher, "BATCH", 16)
    monkeypatch.setattr(landmark_crops, "CLOSED_EYE_COPIES", 4)
    write_data(tmp_path, demo, recognizer)
    out = tmp_path / "out"
    out.mkdir()
    made = build.Build(tmp_path, tmp_path, out, teachers=None, effort=0.002)
    for stage in build.STAGES:
        if stage == "default":  # After so few steps, the new networks find no portraits yet.
            monkeypatch.setattr(made, "_finder", lambda: recognizer.finder)
        getattr(made, stage)()

    monkeypatch.setattr("edgefer.edge.artifact.EMBEDDED_FOLDER", out)
    assert tuple(load_artifact("landmarker").card["action_correlations"]) == ACTIONS
    assert load_artifact("detector").card["fairface_found"]["photos"] == 1
    assert len(list(edgefer.frames(out / "demo.mp4"))) == 240
    truth = recognizer.process_photo(fer.images[20], cropped=True).faces[0].landmarks
    sighting = edgefer.Recognizer().finder.in_photo(fer.images[20], cropped=True)[0]
    assert tracking_box(sighting.landmarks).offset_to(tracking_box(truth)) < 0.15
    for model in ("default", "geometry"):
        own = edgefer.Recognizer(model).model
        scores = own.score_photo(own.describe(sighting.seen(fer.images[20], {})))
        assert sum(scores) == pytest.approx(1)
        assert own.artifact.card["split"].startswith("FERPlus PrivateTest")


def test_mediapipe_rotations_get_the_signs_of_the_signals():
    """Its axes point right, up and at the camera, so the nose points along the third."""
    turn = np.radians(20)
    toward_right, upward, clockwise = (
        cv2.Rodrigues(np.array(axis) * turn)[0] for axis in ((0, 1, 0), (-1, 0, 0), (0, 0, -1))
    )
    assert toward_right[0, 2] > 0
    assert upward[1, 2] > 0
    angles = pseudo_labels.euler_angles(np.array([toward_right, upward, clockwise]))
    assert angles == pytest.approx(20 * np.eye(3))
