"""The stages that make the embedded files, in the order in which they depend on each other."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from torch import nn

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.labels import ACTIONS, EXPRESSIONS
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import tracking_box
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.faces.detectors.embedded import EmbeddedDetector
from edgefer.edge.faces.finder import PRESENCE_TO_FIND, FaceFinder
from edgefer.edge.faces.landmarkers.embedded import EmbeddedLandmarker
from edgefer.export.classical.calibration import calibrate
from edgefer.export.deep.augmentation import degrade
from edgefer.export.deep.convert.networks import export_networks
from edgefer.export.deep.loop import predict
from edgefer.export.embedded import corpus, detector, expression, landmarker, posed, teacher
from edgefer.export.embedded.cards import CARDS, expression_figures, finding_figures
from edgefer.export.embedded.demo import make_demo
from edgefer.export.embedded.geometry import train_geometry
from edgefer.export.embedded.landmark_crops import FaceCrops
from edgefer.export.embedded.pseudo_labels import Teachers
from edgefer.export.embedded.training_data import TrainingData, gather

STAGES = ("detector", "landmarker", "default", "geometry", "demo")
CALIBRATION_SAMPLES = 300
DETECTOR_MIN_LOGIT = -1.5
MINING_MIN_LOGIT = -2.0
GEOMETRY_SETTINGS = {"personal_share": 0.3, "change_gain": 1.5}


@dataclass
class Build:
    """Each stage writes one file to `out`, and keeps its progress in `work`.

    Attributes:
        effort: The share of the full number of training steps and posed faces, for a trial.
    """

    data: Path
    work: Path
    out: Path
    teachers: Teachers
    effort: float = 1.0

    def detector(self) -> None:
        network = detector.train_detector(
            self.training_data, self.work, self._scaled(detector.STEPS)
        )
        scenes = self.training_data.scenes + self.training_data.rooms
        step = max(len(scenes) // CALIBRATION_SAMPLES, 1)
        # At this size the TFLite converter keeps the padding explicit, and so right for all sizes.
        samples = landmarker.network_input(
            [cv2.resize(s.image, (162, 122)) for s in scenes[::step]]
        )
        networks = export_networks("detector", network, samples, any_size=True)
        settings = {"min_logit": DETECTOR_MIN_LOGIT}
        self._save(
            "detector", Artifact("detector", "detector", [], "none", settings, networks=networks)
        )

    def landmarker(self) -> None:
        data = self.training_data
        settings = {"min_logit": MINING_MIN_LOGIT}
        eager = EmbeddedDetector(replace(self._load("detector"), preprocessing=settings), Engine())
        network = landmarker.train_landmarker(
            data, eager, self.work, self._scaled(landmarker.STEPS)
        )
        correlations = landmarker.action_correlations(network, data)
        network.keep_actions([data.blendshape_names.index(name) for name in ACTIONS])
        crops, rng = FaceCrops(data), np.random.default_rng(0)
        samples = [crops.portrait(rng).pixels for _ in range(CALIBRATION_SAMPLES)]
        artifact = Artifact(
            "landmarker",
            "landmarker",
            preprocessing={"size": landmarker.SIZE},
            networks=export_networks("landmarker", network, landmarker.network_input(samples)),
            card={"action_correlations": {name: round(correlations[name], 2) for name in ACTIONS}},
        )
        self._save("landmarker", artifact)
        # Faces are found by the two networks together, so both cards carry the figure.
        found = finding_figures(self.data, self._finder())
        for name in ("detector", "landmarker"):
            stored = self._load(name)
            self._save(name, replace(stored, card=stored.card | found))

    def default(self) -> None:
        sources, resting = self._expression_sources()
        steps = self._scaled(expression.STEPS)
        network = expression.train_expression(sources, self.work / "expression.pt", steps)
        offsets = self._calibrate(network)
        rng = np.random.default_rng(0)
        chosen = rng.choice(len(self.fer.images), CALIBRATION_SAMPLES)
        faces = expression.aligned_faces(
            [(self.fer.images[i], sources.fer_landmarks[i]) for i in chosen]
        )
        samples = np.stack([degrade(face, rng, 0.3) for face in faces])
        artifact = Artifact(
            "cnn",
            "default",
            list(EXPRESSIONS),
            preprocessing={"size": expression.SIZE},
            also_landmarkers=list(LANDMARKERS[1:]),
            arrays={
                "logit_offsets": offsets,
                "mean_rest": predict(network, resting).mean(axis=0) + offsets,
            },
            networks=export_networks("expression", expression.WithFeatures(network), samples),
        )
        self._save_scored("default", artifact)

    def geometry(self) -> None:
        arrays = train_geometry(self.fer, *self.fer_landmarks, self.training_data.fer_faces)
        artifact = Artifact(
            "geometry",
            "shape",
            list(EXPRESSIONS),
            preprocessing=GEOMETRY_SETTINGS,
            # FaceMesh moves brows and lips too little for this model.
            also_landmarkers=["dlib"],
            arrays=arrays,
        )
        self._save_scored("geometry", artifact)

    def demo(self) -> None:
        make_demo(self.fer, *self.fer_landmarks, self.out / "demo.mp4")

    @cached_property
    def training_data(self) -> TrainingData:
        return gather(self.data, self.work, self.teachers)

    @cached_property
    def fer(self) -> corpus.VotedFaces:
        return corpus.read_ferplus(self.data, "Training")

    @cached_property
    def fer_landmarks(self) -> tuple[Points, Array]:
        return self._locate(self.fer)

    def _locate(self, faces: corpus.VotedFaces) -> tuple[Points, Array]:
        """The landmarks that the runtime gives each face, and whether it sees the face clearly."""
        finder = self._finder()
        sightings = [finder.in_photo(image, cropped=True)[0] for image in faces.images]
        is_clear = [
            each.attributes.presence > PRESENCE_TO_FIND and each.attributes.mouth_covered < 0.1
            for each in sightings
        ]
        return np.stack([each.landmarks for each in sightings]), np.array(is_clear)

    def _expression_sources(self) -> tuple[expression.Sources, Array]:
        """What `default` learns from, and the aligned faces among it that are at rest."""
        taught = teacher.train_teacher(self.fer, self.work, self._scaled(teacher.STEPS))
        faces = self.training_data.portraits + self.training_data.marked
        sharp = expression.aligned_faces(
            [(f.image, f.landmarks) for f in faces], teacher.INPUT_SIDE
        )
        portrait_logits = teacher.teacher_logits(taught, sharp, self.work / "portrait-logits.npy")
        fer_logits = teacher.teacher_logits(taught, self.fer.images, self.work / "fer-logits.npy")
        locate = self._finder().landmarker.locate
        portraits = [
            expression.close_up(
                face.image, locate(face.image, tracking_box(face.landmarks)).landmarks
            )
            for face in faces
        ]
        is_resting = map(expression.is_resting, faces, portrait_logits)
        resting = [portrait for portrait, rests in zip(portraits, is_resting, strict=True) if rests]
        landmarks, is_clear = self.fer_landmarks
        made_up = posed.Poser(self.fer, landmarks, is_clear).pose(
            resting, self._scaled(posed.COUNT)
        )
        sources = expression.Sources(
            self.fer, landmarks, fer_logits, portraits, portrait_logits, *made_up
        )
        return sources, expression.aligned_faces(resting)

    def _calibrate(self, network: nn.Sequential) -> Array:
        """Scale the last layer so that scores are probabilities. Returns the scaled offsets."""
        validation = corpus.read_ferplus(self.data, "PublicTest")
        located = zip(validation.images, self._locate(validation)[0], strict=True)
        offsets = expression.by_label(expression.LOGIT_OFFSETS)
        logits = predict(network, expression.aligned_faces(list(located))) + offsets
        scale = calibrate(logits, validation.labels).inverse_temperature
        for parameter in network[-1].parameters():
            parameter.data *= scale
        return offsets * np.float32(scale)

    def _scaled(self, count: int) -> int:
        return max(round(self.effort * count), 1)

    def _finder(self) -> FaceFinder:
        return FaceFinder(
            EmbeddedDetector(self._load("detector"), Engine()),
            EmbeddedLandmarker(self._load("landmarker"), Engine(), mirrors=True),
            max_faces=8,
        )

    def _load(self, name: str) -> Artifact:
        return load_artifact(self.out / f"{name}.efm")

    def _save_scored(self, name: str, artifact: Artifact) -> None:
        self._save(
            name, replace(artifact, card=expression_figures(self.data, self._finder(), artifact))
        )

    def _save(self, name: str, artifact: Artifact) -> None:
        replace(artifact, card=CARDS[name] | artifact.card).save(self.out / f"{name}.efm")
