"""Frozen networks from an aligned grey face to a vector, for any recipe that needs one."""

import contextlib
import hashlib
import itertools
import logging
from typing import Any

import numpy as np
import onnx
import timm
import torch
from onnx.utils import Extractor
from torch import Tensor, nn

from edgefer.edge.arrays import Array
from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.errors import ModelError, OutputError, UsageError
from edgefer.edge.faces.pose import aligned_pose, crop
from edgefer.edge.files import user_folder
from edgefer.edge.recognizer import Recognizer
from edgefer.edge.sources.opening import DEMO_CLIP, frames
from edgefer.export.deep import onnx_export
from edgefer.export.deep.augment import degrade

log = logging.getLogger(__name__)

EMBEDDED = "embedded"
NAME = "backbone"
LARGEST_FLOAT_BYTES = 20_000_000
"""A larger backbone is kept in int8 alone."""


def load_backbone(name: str, *, pretrained: bool = True, keep_float: bool = False) -> Artifact:
    """`embedded`, or a timm name. The result has the networks, and `backbone_size`.

    Exporting takes up to a minute, so the result is kept in the user's cache.
    """
    if name == EMBEDDED:
        return _embedded_trunk()
    key = hashlib.sha256(ascii((name, pretrained, keep_float)).encode()).hexdigest()[:16]
    kept = user_folder("cache") / "backbones" / f"{key}.efm"
    with contextlib.suppress(ModelError):
        return load_artifact(kept)
    backbone = _export(name, pretrained, keep_float)
    with contextlib.suppress(OSError, OutputError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        backbone.save(kept)
    return backbone


def _as_artifact(size: int, networks: dict[str, bytes]) -> Artifact:
    return Artifact(NAME, NAME, preprocessing={"backbone_size": size}, networks=networks)


def _embedded_trunk() -> Artifact:
    """The convolutions of `default`, copied, so that a later one cannot change the artifact."""
    default, networks = load_artifact("default"), {}
    for engine in (FLOAT, INT8):
        model = onnx.load_from_string(default.networks[engine.member("expression")])
        flat = next(node.input[0] for node in model.graph.node if node.op_type == "Gemm")
        extractor = Extractor(onnx.shape_inference.infer_shapes(model))
        trunk = extractor.extract_model([model.graph.input[0].name], [flat])
        networks[engine.member(NAME)] = trunk.SerializeToString()
    return _as_artifact(default.preprocessing["size"], networks)


class _OnGrey(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network, settings = network, network.pretrained_cfg
        self.mean, self.spread = (
            nn.Parameter(255 * torch.tensor(settings[key]).view(1, -1, 1, 1))
            for key in ("mean", "std")
        )

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.network((pixels - self.mean) / self.spread)
        return features


def _export(name: str, pretrained: bool, keep_float: bool) -> Artifact:
    if not timm.is_model(name):
        raise UsageError(f"the backbone must be {EMBEDDED} or a timm model's name, not {name}")
    log.info("preparing the backbone %s; this is done once", name)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    torch.manual_seed(0)
    try:
        network: Any = timm.create_model(name, pretrained=pretrained, num_classes=0)
    # A failed download surfaces as any of several HTTP libraries' errors.
    except Exception as error:
        raise ModelError(
            f"cannot get the weights of {name} ({str(error).splitlines()[0][:120]}); "
            "check the network, or choose another with --set backbone="
        ) from error
    size = network.pretrained_cfg["input_size"][-1]
    samples = _calibration_faces(size)
    model = onnx_export.to_onnx(_OnGrey(network), samples[0])
    networks = {INT8.member(NAME): onnx_export.int8_onnx(model, samples, float_output=False)}
    if keep_float or model.ByteSize() < LARGEST_FLOAT_BYTES:
        networks[FLOAT.member(NAME)] = onnx_export.halved_onnx(model)
    return _as_artifact(size, networks)


def _calibration_faces(size: int) -> Array:
    """The demo face under harsh cameras. It depends on no dataset, so neither does the backbone."""
    recognizer, rng, faces = Recognizer(), np.random.default_rng(0), []
    for frame in itertools.islice(frames(DEMO_CLIP), 0, None, 10):
        landmarks = recognizer.process_photo(frame.image).faces[0].landmarks
        faces.append(degrade(crop(frame.image, aligned_pose(landmarks), size), rng))
    return np.stack(faces)
