"""The stages that make the embedded files, in the order in which they depend on each other."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import recall_score

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import aligned_box, tracking_box
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.detectors.embedded import EmbeddedDetector
from edgefer.edge.faces.detectors.grid import LOG_LEVELS
from edgefer.edge.faces.finder import PRESENCE_TO_FIND, FaceFinder
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.faces.landmarkers.embedded import EmbeddedLandmarker
from edgefer.edge.models.loading import load_model
from edgefer.export.deep.convert.networks import export_networks
from edgefer.export.embedded import corpus, expression, landmarker
from edgefer.export.embedded.cards import CARDS
from edgefer.export.embedded.demo import make_demo
from edgefer.export.embedded.detector import train_detector
from edgefer.export.embedded.geometry import train_geometry
from edgefer.export.embedded.material import Material, gather
from edgefer.export.embedded.posed import make_posed
from edgefer.export.embedded.teacher import train_teacher
from edgefer.export.embedded.transfer import label_transfer_set

STAGES = ("detector", "landmarker", "default", "geometry", "demo")
SAMPLES = 400
DETECTOR_LEAST_LOGIT = 0.0
MINING_LEAST_LOGIT = -1.5
GEOMETRY_SETTINGS = {"personal_share": 0.3, "change_gain": 1.5}


def _aligned(images: Array, landmarks: Points) -> Array:
    placed = zip(images, landmarks, strict=True)
    return np.stack([crop(image, aligned_box(points), expression.SIZE) for image, points in placed])


@dataclass
class Build:
    data: Path
    work: Path
    out: Path
    yunet_file: Path
    predictor_file: Path

    def detector(self) -> None:
        network = train_detector(self.material, self.work)
        scenes = self.material.scenes[:SAMPLES]
        # At this size the TFLite converter keeps the padding explicit, and so right for all sizes.
        samples = np.stack([cv2.resize(scene.image, (162, 122)) for scene in scenes])
        networks = export_networks("detector", network, LOG_LEVELS[samples], any_size=True)
        settings = {"least_logit": DETECTOR_LEAST_LOGIT}
        self._save(
            "detector", Artifact("detector", "detector", [], "none", settings, networks=networks)
        )

    def landmarker(self) -> None:
        settings = {"least_logit": MINING_LEAST_LOGIT}
        eager = EmbeddedDetector(replace(self._load("detector"), preprocessing=settings), Engine())
        network = landmarker.train_landmarker(self.material, eager, self.work)
        marked, size = self.material.marked[:SAMPLES], landmarker.SIZE
        samples = np.stack([crop(image, tracking_box(points), size) for image, points in marked])
        networks = export_networks("landmarker", network, samples)
        self._save(
            "landmarker",
            Artifact("landmarker", "landmarker", preprocessing={"size": size}, networks=networks),
        )

    def default(self) -> None:
        material, (landmarks, sure) = self.material, self.training_landmarks
        transfer = label_transfer_set(material, train_teacher(material.fer, self.work), self.work)
        # Where dlib is unsure, a hand mostly covers the face.
        posed = make_posed(material.fer, landmarks, sure & (material.fer_trust > 0.3))
        validation = corpus.read_ferplus(self.data, "PublicTest")
        crops = _aligned(validation.images, self.locate(validation)[0])
        network = expression.train_expression(
            material, landmarks, transfer, posed, self.work, (crops, validation.labels)
        )
        samples = _aligned(material.fer.images[:SAMPLES], landmarks[:SAMPLES])
        offsets = [expression.LOGIT_OFFSETS.get(label, 0) for label in EXPRESSIONS]
        artifact = Artifact(
            "cnn",
            "network",
            list(EXPRESSIONS),
            preprocessing={"size": expression.SIZE},
            also_landmarkers=list(LANDMARKERS[1:]),
            arrays={"logit_offsets": np.array(offsets, np.float32)},
            networks=export_networks("expression", expression.WithFeatures(network), samples),
        )
        self._save("default", self._scored(artifact))

    def geometry(self) -> None:
        arrays = train_geometry(self.material, *self.training_landmarks)
        artifact = Artifact(
            "geometry", "shape", list(EXPRESSIONS), preprocessing=GEOMETRY_SETTINGS, arrays=arrays
        )
        # FaceMesh moves brows and lips too little for this model.
        self._save("geometry", self._scored(replace(artifact, also_landmarkers=["dlib"])))

    def demo(self) -> None:
        make_demo(self.material.fer, *self.training_landmarks, self.out / "demo.mp4")

    @cached_property
    def material(self) -> Material:
        return gather(
            self.data, self.work, yunet_file=self.yunet_file, predictor_file=self.predictor_file
        )

    @cached_property
    def training_landmarks(self) -> tuple[Points, Array]:
        return self.locate(self.material.fer)

    def locate(self, faces: corpus.VotedFaces) -> tuple[Points, Array]:
        """The landmarks that the runtime gives each face, and whether it is sure of them."""
        engine = Engine()
        detector = EmbeddedDetector(self._load("detector"), engine)
        finder = FaceFinder(detector, EmbeddedLandmarker(self._load("landmarker"), engine), 1)
        sightings = [finder.in_photo(image, cropped=True)[0] for image in faces.images]
        sure = np.array([sighting.presence > PRESENCE_TO_FIND for sighting in sightings])
        return np.stack([sighting.landmarks for sighting in sightings]), sure

    def _scored(self, artifact: Artifact) -> Artifact:
        test, model = corpus.read_ferplus(self.data, "PrivateTest"), load_model(artifact, Engine())
        guesses = [
            model.name_scores(model.score_photo(model.describe(SeenFace(image, points, {}))))[0]
            for image, points in zip(test.images, self.locate(test)[0], strict=True)
        ]
        truths = np.array(EXPRESSIONS)[test.labels]
        recalls = recall_score(truths, guesses, labels=EXPRESSIONS, average=None)
        figures = {
            "split": f"FERPlus PrivateTest: {len(truths)} faces that copy no training face",
            "accuracy": round(float(np.mean(truths == guesses)), 4),
            "mean_recall": round(float(recalls.mean()), 4),
            "per_class_recall": dict(zip(EXPRESSIONS, recalls.round(3).tolist(), strict=True)),
        }
        return replace(artifact, card=figures)

    def _load(self, name: str) -> Artifact:
        return load_artifact(self.out / f"{name}.efm")

    def _save(self, name: str, artifact: Artifact) -> None:
        replace(artifact, card=CARDS[name] | artifact.card).save(self.out / f"{name}.efm")
