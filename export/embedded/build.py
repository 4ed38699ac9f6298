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
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.faces.crop import to_grey
from edgefer.edge.faces.detectors.embedded import EmbeddedDetector
from edgefer.edge.faces.finder import PRESENCE_TO_FIND, FaceFinder
from edgefer.edge.faces.landmarkers.embedded import EmbeddedLandmarker
from edgefer.export.classical.calibration import calibrate
from edgefer.export.deep.augmentation import degrade
from edgefer.export.deep.convert.networks import export_networks
from edgefer.export.deep.embedded_start import WithFeatures
from edgefer.export.deep.loop import predict
from edgefer.export.embedded import (
    corpus,
    detector,
    expression,
    geometry,
    landmark_crops,
    landmarker,
    posed,
)
from edgefer.export.embedded.cards import CARDS, expression_figures, finding_figures
from edgefer.export.embedded.demo import make_demo
from edgefer.export.embedded.pseudo_labels import Teachers
from edgefer.export.embedded.training_data import TrainingData, gather

STAGES = ("detector", "landmarker", "default", "geometry", "demo")
CALIBRATION_SAMPLES = 300
PORTRAIT_FOLDERS = ("fairface/train", "london", "landmarks/train")
PORTRAIT_SIDE = 288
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
        crops, rng = landmark_crops.FaceCrops(data), np.random.default_rng(0)
        samples = [crops.portrait(rng).pixels for _ in range(CALIBRATION_SAMPLES)]
        artifact = Artifact(
            "landmarker",
            "landmarker",
            preprocessing={"size": landmark_crops.SIZE},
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
        sources = self._expression_sources()
        network, resting = expression.distil(sources, self.work, self.effort)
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
            networks=export_networks("expression", WithFeatures(network, 2), samples),
        )
        self._save_scored("default", artifact)

    def geometry(self) -> None:
        landmarks, is_clear = self.fer_landmarks
        poser = posed.Poser(self.fer, landmarks, is_clear)
        posed_images, posed_labels = poser.pose((), self._scaled(geometry.POSED_COUNT))
        # Some faces come again with the teachers' points, so that no one landmarker's habits count.
        again = self.training_data.fer_faces[::2]
        taught = np.array([face.landmarks for face in again])
        shapes = [landmarks[is_clear], self._locate(posed_images)[0], taught]
        votes = [
            self.fer.blended(geometry.ORIGINAL_LABEL_VOTES)[is_clear],
            np.eye(len(EXPRESSIONS))[posed_labels],
            np.array([face.expression for face in again]),
        ]
        arrays = geometry.train_geometry(np.concatenate(shapes), np.concatenate(votes))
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
        return self._locate(self.fer.images)

    def _locate(self, images: Array) -> tuple[Points, Array]:
        """The landmarks that the runtime gives each face, and whether it sees the face clearly."""
        finder = self._finder()
        sightings = [finder.in_photo(image, cropped=True)[0] for image in images]
        is_clear = [
            each.attributes.presence > PRESENCE_TO_FIND and each.attributes.mouth_covered < 0.1
            for each in sightings
        ]
        return np.stack([each.landmarks for each in sightings]), np.array(is_clear)

    def _expression_sources(self) -> expression.Sources:
        finder, portraits, may_rest = self._finder(), [], []
        for folder in PORTRAIT_FOLDERS:
            for photo in map(to_grey, corpus.read_photos(self.data / folder, PORTRAIT_SIDE)):
                for face in finder.in_photo(photo)[:1]:
                    portraits.append(expression.close_up(photo, face.landmarks))
                    may_rest.append(posed.may_rest(face))
        return expression.Sources(self.fer, *self.fer_landmarks, portraits, np.array(may_rest))

    def _calibrate(self, network: nn.Sequential) -> Array:
        """Scale the last layer so that scores are probabilities. Returns the scaled offsets."""
        validation = corpus.read_ferplus(self.data, "PublicTest")
        located = zip(validation.images, self._locate(validation.images)[0], strict=True)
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
