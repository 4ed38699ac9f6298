"""From the wide streams that the `bilstm` encoder gives to what a fitted artifact reads."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import INT8
from edgefer.edge.models.sequence.bilstm.encoder import DISTANCES, SHAPE_LENGTH, STREAMS
from edgefer.export.deep.convert import graph_surgery

STREAM_WEIGHTS = {"raw": 1.0, "distances": 0.5, "mesh": 0.6}


def stream_slices(width: int) -> dict[str, slice]:
    """Where each stream lies among the encoder's features."""
    backbone_width = (width - SHAPE_LENGTH - len(DISTANCES)) // 2
    ends = np.cumsum([SHAPE_LENGTH, backbone_width, len(DISTANCES), backbone_width]).tolist()
    return {name: slice(*ends[place : place + 2]) for place, name in enumerate(STREAMS)}


def folded(base: Artifact, reductions: list[tuple[Array, Array]]) -> Artifact:
    """Append NCA to the backbone. It serves both pictures, so it gets both projections."""
    weights, bias = (np.concatenate(parts, axis=-1) for parts in zip(*reductions, strict=True))
    networks = {
        member: graph_surgery.with_linear(content, weights, bias)
        for member, content in base.networks.items()
    }
    return replace(base, networks=networks, preprocessing=base.preprocessing | {"is_folded": True})


def converter(artifact: Artifact) -> Callable[[Array], Array]:
    """A function from a clip as the recipe's encoder gives it to what `artifact`'s would give."""
    streams = artifact.preprocessing["streams"]
    reductions = {}
    if artifact.preprocessing["is_folded"]:
        pictures = [name for name in streams if name != "distances"]
        layer = graph_surgery.last_linear(artifact.networks[INT8.member("backbone")])
        parts = (np.split(array, len(pictures), axis=-1) for array in layer)
        reductions = dict(zip(pictures, zip(*parts, strict=True), strict=True))

    def convert(clip: Array) -> Array:
        slices = stream_slices(clip.shape[1])
        chosen = {name: clip[:, slices[name]] for name in streams}
        for name, (weights, bias) in reductions.items():
            chosen[name] = chosen[name].astype(np.float32) @ weights + bias
        return np.concatenate([clip[:, :SHAPE_LENGTH], *chosen.values()], axis=1, dtype=np.float16)

    return convert


def wide_scaling(
    streams: Sequence[str], deviations: Array, reductions: dict[str, tuple[Array, Array]]
) -> tuple[Array, Array]:
    """Gains that give each unreduced stream its weight, and NCA as a projection of the result."""
    gains, blocks = [], []
    for name in streams:
        weights = reductions[name][0] if name in reductions else None
        own, deviations = np.split(
            deviations, [len(DISTANCES) if weights is None else len(weights)]
        )
        # A backbone's features share one gain, so that nearly constant ones are not amplified.
        even = 1 / own if weights is None else np.ones_like(own)
        gains.append(even * STREAM_WEIGHTS[name] / np.linalg.norm(even * own))
        blocks.append((np.diag(1 / own) if weights is None else weights) / gains[-1][:, None])
    return np.concatenate(gains), block_diag(*blocks).astype(np.float32)
