"""`bilstm`: the face, the face with its mesh, and distances, through a bidirectional LSTM."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import Delaunay

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.extras import needs_extra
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
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.classical.selection import held_out_figures
from edgefer.export.deep.backbones import load_backbone
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.bilstm.nca import fit_nca
from edgefer.export.recipes.bilstm.streams import converter, folded, stream_places, wide_scaling
from edgefer.export.recipes.recipe import Recipe, Scorer, Settings, check_parity
from edgefer.export.recipes.sequences import clip_ends, movement_arrays
from edgefer.export.settings import BACKBONE, SCHEDULE, VARIANT, Setting, with_defaults

log = logging.getLogger(__name__)

FRONT_ENDS = {
    "default": {"steps": 32, "look_every_s": 0.09, "margin": 1.0, "ink": 0.25},
    "paper": {"steps": 100, "look_every_s": 0.0, "margin": 1.25, "ink": 1.0},
}
DEFAULTS: dict[str, dict[str, Any]] = {
    "default": {
        "backbone": "embedded", "layers": 1, "shortcut": 128, "cut_share": 0.3,
        "rate": 1e-3, "weight_decay": 0.1, "batch": 32, "epochs": 60,
    },
    "paper": {
        "backbone": "efficientnet_b0.ra_in1k", "hidden": 512, "layers": 2, "shortcut": 0,
        "cut_share": 0.0, "rate": 1e-5, "weight_decay": 0.0, "batch": 32, "epochs": 55,
    },
}  # fmt: skip
COMPONENTS = 20
MIN_STEPS = 200
"""On a few held-out people, the best epoch comes too early by chance."""
WINDOW_RANGE_S = (0.5, 6.0)
SAMPLED_CLIPS = 256


class BiLstmRecipe(Recipe):
    name = "bilstm"
    needs_movement = True
    settings = VARIANT | BACKBONE | SCHEDULE | {
        "streams": Setting(",".join(STREAMS)),
        "hidden": Setting(None, bounds=(2, 2048)),
    }  # fmt: skip

    def encoder(self, settings: Settings, *, pretrained: bool = True) -> StreamEncoder:
        """It always has the three streams, so that the ablation's runs share their cache."""
        _chosen_streams(settings)
        settings = with_defaults(settings, DEFAULTS[settings["variant"]])
        (face,) = demo_faces(OPEN_MOUTH, settings["landmarker"] or EMBEDDED)
        if settings["variant"] == "paper" and face.mesh is None and pretrained:
            log.warning(
                "the mesh has 68 points; for the paper's 468, --set landmarker=facemesh:FILE"
            )
        is_dense = settings["variant"] == "paper" and face.mesh is not None
        corners = Delaunay(face.mesh if is_dense else face.landmarks).simplices
        edges = np.unique(np.sort(corners[:, [[0, 1], [1, 2], [0, 2]]].reshape(-1, 2)), axis=0)
        keep_float = settings["keep_float"] == "yes"
        backbone = load_backbone(settings["backbone"], pretrained=pretrained, keep_float=keep_float)
        preprocessing = backbone.preprocessing | FRONT_ENDS[settings["variant"]]
        preprocessing |= {"streams": list(STREAMS), "dense_mesh": is_dense, "is_folded": False}
        arrays = {"edges": edges.astype(np.uint16)}
        return StreamEncoder(replace(backbone, preprocessing=preprocessing, arrays=arrays), INT8)

    def fit(
        self, examples: Sequence[Example], settings: Settings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, labels, groups = labels_and_groups(examples)
        settings = with_defaults(settings, DEFAULTS[settings["variant"]])
        settings = with_defaults(settings, {"hidden": int(np.clip(len(labels) // 64 * 8, 16, 128))})
        base = _base_artifact(encoder.artifact, examples, names[labels], settings)
        clips = [example.features for example in examples]

        def fitted(rows: Array, held: Array | None = None) -> _Fit:
            def part(chosen: Array) -> tuple[list[Array], Array]:
                return [clips[row] for row in chosen], labels[chosen]

            return _Fit(base, settings, part(rows), None if held is None else part(held))

        card: dict[str, Any] = {}
        sharpness, final = 1.0, None
        if settings["epochs"] and (fold := held_out_fold(labels, groups, 5, settings["seed"])):
            trial = fitted(*fold)
            logits = trial.logits([clips[row] for row in fold[1]])
            sharpness, card = held_out_figures(logits, labels[fold[1]], names)
            if settings["variant"] == "paper":  # too dear to do again with the held-out people
                final = trial
            else:
                fewest = min(MIN_STEPS * settings["batch"] // len(labels), settings["epochs"])
                settings["epochs"] = max(trial.epochs, fewest)
        final = final or fitted(np.arange(len(labels)))
        artifact, sample = (
            final.artifact(sharpness),
            [clips[row] for row in evenly(np.arange(len(clips)), SAMPLED_CLIPS)],
        )
        model, convert = BiLstmModel(artifact, INT8), converter(artifact)
        scores = [model.score_steps(convert(clip)) for clip in sample]
        card["parity"] = check_parity(scores, softmax(sharpness * final.logits(sample)))
        card |= {"backbone": settings["backbone"], "epochs": final.epochs}
        card |= {"head_parameters": final.parameter_count}
        return replace(artifact, card=card)

    def scorer(self, artifact: Artifact) -> Scorer:
        score, convert = super().scorer(artifact), converter(artifact)
        return lambda example: score(replace(example, features=convert(example.features)))

    def uses_all_cores(self, settings: Settings) -> bool:
        return bool(settings["variant"] == "paper")


class _Fit:
    """NCA and the head, fitted on some clips as the encoder gave them."""

    def __init__(
        self,
        base: Artifact,
        settings: Settings,
        data: tuple[list[Array], Array],
        held_out: tuple[list[Array], Array] | None,
    ) -> None:
        with needs_extra("deep"):
            from edgefer.export.recipes.bilstm.network import Plan, train_bilstm
        streams, (clips, labels) = base.preprocessing["streams"], data
        places = stream_places(clips[0].shape[1])
        reductions = {
            name: fit_nca([c[:, places[name]] for c in clips], labels, COMPONENTS, settings["seed"])
            for name in streams
            if name != "distances"
        }
        self._keep_float = settings["keep_float"] == "yes"
        is_folded = settings["variant"] == "paper"
        self._base = folded(base, list(reductions.values())) if is_folded and reductions else base
        self._convert = converter(self._base)
        steps = self._steps(clips)
        spreads = evenly(steps, SAMPLED_CLIPS).std(axis=(0, 1), dtype=np.float32) + 1e-6
        gain, projection = 1 / spreads, None
        if not is_folded:
            gain, projection = wide_scaling(streams, spreads, reductions)
        plan = Plan(**{key: settings[key] for key in Plan.__annotations__})
        held = (self._steps(held_out[0]), held_out[1]) if held_out else None
        self._network, self.epochs = train_bilstm(plan, (steps, labels), held, gain, projection)
        self.parameter_count = sum(parameter.numel() for parameter in self._network.parameters())

    def logits(self, clips: Sequence[Array]) -> Array:
        return self._network.logits(self._steps(clips))

    def artifact(self, sharpness: float) -> Artifact:
        base = self._base
        head = self._network.members(base.preprocessing["steps"], keep_float=self._keep_float)
        arrays = base.arrays | {"sharpness": np.array(sharpness)}
        return replace(base, networks=base.networks | head, arrays=arrays)

    def _steps(self, clips: Sequence[Array]) -> Array:
        return np.stack([self._convert(clip)[:, SHAPE_LENGTH:] for clip in clips])


def _chosen_streams(settings: Settings) -> list[str]:
    named = settings["streams"].lower().replace("+", ",").replace(",", " ").split()
    if not named or not set(named) <= set(STREAMS):
        raise UsageError(f"streams must be some of {','.join(STREAMS)}, not {settings['streams']}")
    return [name for name in STREAMS if name in named]


def _base_artifact(
    encoder: Artifact, examples: Sequence[Example], labels: Array, settings: Settings
) -> Artifact:
    streams, ends = _chosen_streams(settings), clip_ends(shapes_in(e.features) for e in examples)
    window_s = np.clip(
        np.median([np.ptp(example.times_s) for example in examples]), *WINDOW_RANGE_S
    )
    return replace(
        encoder,
        recipe="bilstm",
        recognizer="bilstm",
        labels=np.unique(labels).tolist(),
        preprocessing=encoder.preprocessing | {"streams": streams, "window_s": float(window_s)},
        arrays=encoder.arrays | movement_arrays(*ends, labels),
        networks={} if streams == ["distances"] else encoder.networks,
    )
