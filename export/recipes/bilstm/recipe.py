"""`bilstm`: the face, the face with its mesh, and distances, through a bidirectional LSTM."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy.spatial import Delaunay

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly, softmax
from edgefer.edge.engines.engine import INT8
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.faces.demo import OPEN_MOUTH, demo_faces
from edgefer.edge.models.sequence.bilstm.encoder import (
    SHAPE_LENGTH,
    STREAMS,
    StreamEncoder,
    shapes_in,
)
from edgefer.edge.models.sequence.bilstm.model import BiLstmModel
from edgefer.export.classical.calibration import held_out_figures
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.deep.backbones import load_backbone
from edgefer.export.deep.convert.recurrent import export_recurrent
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.bilstm.nca import fit_nca, fit_regularized_nca
from edgefer.export.recipes.bilstm.network import train_bilstm
from edgefer.export.recipes.bilstm.settings import BiLstmSettings
from edgefer.export.recipes.bilstm.streams import converter, folded, stream_slices, wide_scaling
from edgefer.export.recipes.recipe import Recipe, Scorer, check_parity
from edgefer.export.recipes.sequences import clip_ends, movement_arrays

log = logging.getLogger(__name__)

LabelledClips: TypeAlias = tuple[list[Array], Array]

NCA_COMPONENTS = 20
INNER_FOLDS = 5
MIN_STEPS = 200
"""With few held-out subjects, early stopping may stop too soon by chance."""
WINDOW_RANGE_S = (0.5, 6.0)
SAMPLED_CLIPS = 256


class BiLstmRecipe(Recipe[BiLstmSettings]):
    settings_type = BiLstmSettings
    needs_movement = True

    def encoder(self, settings: BiLstmSettings) -> StreamEncoder:
        """It always computes all three streams, so that an ablation's runs share their cache."""
        (face,) = demo_faces(OPEN_MOUTH, settings.landmarker or EMBEDDED)
        if settings.as_paper and face.mesh is None and not settings.untrained:
            log.warning(
                "the mesh has 68 points; for the paper's 468, --set landmarker=facemesh:FILE"
            )
        is_dense = settings.as_paper and face.mesh is not None
        corners = Delaunay(face.mesh if is_dense else face.landmarks).simplices
        edges = np.unique(np.sort(corners[:, [[0, 1], [1, 2], [0, 2]]].reshape(-1, 2)), axis=0)
        backbone = load_backbone(
            settings.backbone, pretrained=not settings.untrained, keep_float=settings.keep_float
        )
        preprocessing = backbone.preprocessing | {
            "steps": settings.steps,
            "look_every_s": settings.backbone_interval_s,
            "margin": settings.margin,
            "ink": settings.mesh_opacity,
            "streams": list(STREAMS),
            "dense_mesh": is_dense,
            "is_folded": False,
        }
        arrays = {"edges": edges.astype(np.uint16)}
        return StreamEncoder(replace(backbone, preprocessing=preprocessing, arrays=arrays), INT8)

    def fit(
        self, examples: Sequence[Example], settings: BiLstmSettings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, labels, groups = labels_and_groups(examples)
        hidden = settings.hidden or int(np.clip(len(labels) // 64 * 8, 16, 128))
        settings = replace(settings, hidden=hidden)
        base = self._base_artifact(encoder.artifact, examples, names[labels], settings.streams)
        clips = [example.features for example in examples]

        # A trial on held-out subjects chooses the epochs and calibrates. The paper does neither.
        inverse_temperature = 1.0
        card: dict[str, Any] = {}
        has_trial = settings.epochs and not (settings.as_paper or settings.untrained)
        if has_trial and (fold := held_out_fold(labels, groups, INNER_FOLDS, settings.seed)):
            train, test = (([clips[row] for row in rows], labels[rows]) for rows in fold)
            trial = _Fit(base, settings, train, test)
            inverse_temperature, card = held_out_figures(trial.logits(test[0]), test[1], names)
            min_epochs = min(MIN_STEPS * settings.batch // len(labels), settings.epochs)
            settings = replace(settings, epochs=max(trial.epochs, min_epochs))

        fitted = _Fit(base, settings, (clips, labels), None)
        artifact = fitted.artifact(inverse_temperature)
        sample = [clips[row] for row in evenly(np.arange(len(clips)), SAMPLED_CLIPS)]
        model = BiLstmModel(artifact, INT8)
        scores = [model.score_steps(clip) for clip in map(converter(artifact), sample)]
        card |= {
            "parity": check_parity(scores, softmax(inverse_temperature * fitted.logits(sample))),
            "backbone": settings.backbone,
            "epochs": fitted.epochs,
            "head_parameters": fitted.parameter_count,
        }
        return replace(artifact, card=card)

    def scorer(self, artifact: Artifact) -> Scorer:
        score = super().scorer(artifact)
        convert = converter(artifact)
        return lambda example: score(replace(example, features=convert(example.features)))

    def uses_all_cores(self, settings: BiLstmSettings) -> bool:
        return settings.as_paper

    def _base_artifact(
        self, encoder: Artifact, examples: Sequence[Example], labels: Array, streams: Sequence[str]
    ) -> Artifact:
        """The artifact without the parts that are learned."""
        ends = clip_ends(shapes_in(example.features) for example in examples)
        median_length_s = np.median([np.ptp(example.times_s) for example in examples])
        window_s = float(np.clip(median_length_s, *WINDOW_RANGE_S))
        return replace(
            encoder,
            recipe=self.name,
            recognizer="bilstm",
            labels=np.unique(labels).tolist(),
            preprocessing=encoder.preprocessing | {"streams": list(streams), "window_s": window_s},
            arrays=encoder.arrays | movement_arrays(*ends, labels),
            networks={} if streams == ("distances",) else encoder.networks,
        )


class _Fit:
    """NCA and the network, fitted on some clips as the encoder gave them."""

    def __init__(
        self,
        base: Artifact,
        settings: BiLstmSettings,
        data: LabelledClips,
        held_out: LabelledClips | None,
    ) -> None:
        clips, labels = data
        slices = stream_slices(clips[0].shape[1])
        # Both give a projection of the same size, and the regularized one is much quicker.
        nca = fit_nca if settings.as_paper and not settings.untrained else fit_regularized_nca
        reductions = {
            name: nca([c[:, slices[name]] for c in clips], labels, NCA_COMPONENTS, settings.seed)
            for name in settings.streams
            if name != "distances"
        }
        self._settings = settings
        # The default's shortcut reads the unreduced streams, so its NCA stays in the network.
        is_folded = settings.as_paper and reductions
        self._base = folded(base, list(reductions.values())) if is_folded else base
        self._convert = converter(self._base)
        steps = self._steps(clips)
        deviations = evenly(steps, SAMPLED_CLIPS).std(axis=(0, 1), dtype=np.float32) + 1e-6
        scaling: tuple[Array, Array | None] = 1 / deviations, None
        if not settings.as_paper:
            scaling = wide_scaling(settings.streams, deviations, reductions)
        held = (self._steps(held_out[0]), held_out[1]) if held_out else None
        self._network, self.epochs = train_bilstm(settings, (steps, labels), held, *scaling)
        self.parameter_count = sum(parameter.numel() for parameter in self._network.parameters())

    def logits(self, clips: Sequence[Array]) -> Array:
        return self._network.logits(self._steps(clips))

    def artifact(self, inverse_temperature: float) -> Artifact:
        shape = self._settings.steps, len(self._network.gain)
        networks = export_recurrent(
            "bilstm", self._network, shape, keep_float=self._settings.keep_float
        )
        arrays = self._base.arrays | {"sharpness": np.array(inverse_temperature)}
        return replace(self._base, networks={**self._base.networks, **networks}, arrays=arrays)

    def _steps(self, clips: Sequence[Array]) -> Array:
        return np.stack([self._convert(clip)[:, SHAPE_LENGTH:] for clip in clips])
