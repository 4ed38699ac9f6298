"""Frozen networks from an aligned face to a vector, for any recipe that needs one."""

import contextlib
import logging
from dataclasses import replace

import numpy as np
import onnx
from onnx.utils import Extractor

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.faces.alignment import aligned_box
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.demo import demo_faces
from edgefer.export import cache
from edgefer.export.deep.augmentation import degrade

log = logging.getLogger(__name__)

NAME = "backbone"


def load_backbone(
    name: str, *, pretrained: bool = True, keep_float: bool = False, map_size: int | None = None
) -> Artifact:
    """An artifact that holds only a backbone: `embedded`, on grey faces, or timm's, on colour.

    With `map_size`, a timm network takes pictures of that side and gives its last feature map.
    Exporting takes up to a minute, so the result is kept in the user's cache.
    """
    if name == EMBEDDED:
        return _embedded_trunk()
    entry = cache.entry_path("backbones", name, pretrained, keep_float, map_size)
    with contextlib.suppress(ModelError):
        return replace(load_artifact(entry), name=Artifact.name)
    backbone = _export(name, pretrained, keep_float, map_size)
    cache.store(entry, backbone.to_bytes())
    return backbone


def _as_artifact(size: int, networks: dict[str, bytes], *, colour: bool = False) -> Artifact:
    preprocessing = {"backbone_size": size, "backbone_colour": colour}
    return Artifact(NAME, NAME, preprocessing=preprocessing, networks=networks)


def _embedded_trunk() -> Artifact:
    """A copy of `default`'s convolutions, so that a new `default` cannot change the artifact."""
    default = load_artifact("default")
    networks = {}
    for engine in (FLOAT, INT8):
        model = onnx.load_from_string(default.networks[engine.member("expression")])
        flat = next(node.input[0] for node in model.graph.node if node.op_type == "Gemm")
        extractor = Extractor(onnx.shape_inference.infer_shapes(model))
        trunk = extractor.extract_model([model.graph.input[0].name], [flat])
        networks[engine.member(NAME)] = trunk.SerializeToString()
    return _as_artifact(default.preprocessing["size"], networks)


def _export(name: str, pretrained: bool, keep_float: bool, map_size: int | None) -> Artifact:
    with needs_extra("deep"):
        from edgefer.export.deep.convert.networks import export_networks
        from edgefer.export.deep.loop import seeded
        from edgefer.export.deep.pretrained import TimmNetwork
    with seeded(0):
        network = TimmNetwork(name, pretrained=pretrained, size=map_size, as_map=bool(map_size))
    log.info("preparing the backbone %s; this is done once", name)
    networks = export_networks(
        NAME,
        network,
        _calibration_faces(network.size),
        float_output=False,
        keep_float=keep_float,
        for_litert=False,
    )
    return _as_artifact(network.size, networks, colour=True)


def _calibration_faces(size: int) -> Array:
    """The demo face, degraded and tinted at random, so that a backbone depends on no dataset."""
    rng = np.random.default_rng(0)
    faces = demo_faces(range(0, 240, 10))
    greys = [degrade(crop(face.image, aligned_box(face.landmarks), size), rng) for face in faces]
    # From grey to the warm colours of skin, as factors for blue, green and red.
    tints = 1 - rng.random((len(greys), 1, 1, 1)) * (0.45, 0.3, 0.0)
    return np.asarray(np.stack(greys)[..., None] * tints, np.uint8)
