"""Wrapping an ONNX or TFLite classifier that was trained elsewhere as an artifact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.errors import EdgeferError, ModelError, UsageError
from edgefer.edge.core.files import read_limited
from edgefer.edge.core.labels import canonical_label
from edgefer.edge.core.limits import MAX_FACE_SIZE
from edgefer.edge.core.text import gist
from edgefer.edge.engines.engine import Engine, Signature
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.faces.demo import demo_faces
from edgefer.edge.models.photo.imported import ImportedModel

INPUT_TYPES = ("float32", "float16", "float64", "uint8", "int8")


@dataclass(frozen=True)
class Input:
    """How a face is prepared for the network: (pixel x `scale` - `mean`) / `std`.

    A field that is None is inferred from the network's file.
    """

    size: tuple[int, int] | None = None
    channels: str | None = None
    scale: float | None = None
    mean: Sequence[float] = (0.0,)
    std: Sequence[float] = (1.0,)
    margin: float = 1.0


def import_network(path: Path, names: Sequence[str], given: Input) -> Artifact:
    """Try the network on the demo face, and return it as an artifact with the labels `names`."""
    labels = list(map(canonical_label, names))
    if len(set(labels) - {""}) < max(len(labels), 2):
        raise UsageError("--labels needs two or more different names, in the network's order")
    content = read_limited(path, ModelError)
    engine = Engine("litert" if content[4:8] == b"TFL3" else "onnx")
    signature = _signature(path, content, engine)
    settings = _preprocessing(path, signature, engine, given)
    # An integer input without quantization takes raw pixels. Any other takes 0 to 1 by default.
    is_raw = "int" in signature.input_type and signature.input_quantization == (1.0, 0)
    scale = given.scale or (1.0 if is_raw else 1 / 255)
    if is_raw and signature.input_type == "int8" and list(given.mean) == [0] and scale == 1:
        raise UsageError(
            f"{path} takes int8, which cannot hold a pixel", hint="give --mean or --scale"
        )
    channel_count = settings["channel_count"]
    if not {len(given.mean), len(given.std)} <= {1, channel_count} or not all(given.std):
        raise UsageError(
            f"--mean and --std take one number for all, or {channel_count}", hint="--std is never 0"
        )
    step, zero_point = signature.input_quantization
    mean, std = np.array(given.mean), np.array(given.std)
    width, height, channels = (settings[key] for key in ("width", "height", "channels"))
    artifact = Artifact(
        "import",
        "imported",
        labels,
        preprocessing=settings | {"gives_probabilities": False},
        also_landmarkers=list(LANDMARKERS[1:]),
        arrays={
            "gain": (scale / std / step).astype(np.float32),
            "offset": (zero_point - mean / std / step).astype(np.float32),
        },
        networks={engine.member("expression"): content},
        card={
            "summary": f"Imported from {path.name}; its data and terms are its maker's.",
            "input": f"{width}x{height} {channels}, as (pixel x {scale:.4g} - "
            f"{','.join(f'{v:g}' for v in mean)}) / {','.join(f'{v:g}' for v in std)}",
        },
        name=str(path),
    )
    artifact.preprocessing["gives_probabilities"] = _gives_probabilities(artifact, engine)
    return replace(artifact, name="the model")


def _signature(path: Path, content: bytes, engine: Engine) -> Signature:
    backend = import_module(f"edgefer.edge.engines.{engine.name}")
    try:
        signature: Signature = backend.signature(content)
    except EdgeferError:
        raise
    # The engines' errors have no common base class below Exception.
    except Exception as error:
        # ONNX names a file of weights under the key "location", and the engine may not open it.
        if b"\n\x08location\x12" in content:
            raise ModelError(
                f"{path} keeps weights in external data files",
                hint="save it as one file, with torch.onnx.export(..., external_data=False) "
                "or onnx.save(onnx.load(NAME), NEW)",
            ) from error
        raise ModelError(
            f"{path} is no ONNX or TFLite model that loads here ({gist(error)})",
            hint="export it as one",
        ) from error
    return signature


def _preprocessing(
    path: Path, signature: Signature, engine: Engine, given: Input
) -> dict[str, Any]:
    """The artifact's preprocessing settings, from the input's shape and the user's options."""
    shape = signature.inputs[0] if len(signature.inputs) == 1 else ()
    lacks_channel_axis = len(shape) == 3 and shape[-1] not in (1, 3)
    shape = (shape[0], 1, *shape[1:]) if lacks_channel_axis else shape
    is_channels_first = len(shape) == 4 and shape[1] in (1, 3)
    if len(shape) != 4 or shape[0] > 1 or not (is_channels_first or shape[3] in (1, 3)):
        shapes = " and ".join(str(tuple(n or "any" for n in each)) for each in signature.inputs)
        raise ModelError(
            f"{path} takes the shape {shapes}, not one picture",
            hint="export it for a batch of 1, with 1 or 3 channels",
        )
    if signature.input_type not in INPUT_TYPES:
        raise ModelError(f"{path} takes {signature.input_type}, not {', '.join(INPUT_TYPES)}")
    channel_count, height, width = shape[1:] if is_channels_first else (shape[3], *shape[1:3])
    size = given.size or (width, height)
    if not all(size):
        raise UsageError(
            f"{path} takes pictures of any size",
            hint="give the size that it was trained on as --size",
        )
    if width not in (0, size[0]) or height not in (0, size[1]):
        raise ModelError(f"{path} takes the size {width}x{height}, not {size[0]}x{size[1]}")
    if max(size) > MAX_FACE_SIZE:
        raise ModelError(f"{path} takes too large a picture: the limit is {MAX_FACE_SIZE} a side")
    channels = given.channels or ("grey" if channel_count == 1 else "rgb")
    if channels != "grey" and channel_count == 1:
        raise ModelError(f"{path} takes one channel, so it cannot be given {channels}")
    # The LiteRT engine moves the first axis to the end by itself.
    axes = np.roll(
        [2, 0, 1] if is_channels_first else [0, 1, 2],
        engine.name == "litert" and not lacks_channel_axis,
    )
    return {
        "size": max(size),
        "margin": given.margin,
        "width": size[0],
        "height": size[1],
        "channels": channels,
        "channel_count": channel_count,
        "axes": axes.tolist(),
        "drops_channel": lacks_channel_axis,
        "type": signature.input_type,
        "output_quantization": list(signature.output_quantization),
    }


def _gives_probabilities(artifact: Artifact, engine: Engine) -> bool:
    """Whether the outputs are probabilities and not logits, judged on five demo faces.

    A network that fails on those faces, or whose outputs do not match the labels, is refused.
    """
    try:
        model = ImportedModel(artifact, engine)
        outputs = np.array([model.output(model.encode(f)) for f in demo_faces(range(10, 240, 46))])
    except EdgeferError:
        raise
    except Exception as error:
        raise ModelError(
            f"{artifact.name} fails on a face of that shape ({gist(error)})"
        ) from error
    if outputs.shape[1] != len(artifact.labels):
        raise ModelError(
            f"{artifact.name} gives {outputs.shape[1]} classes, and --labels names "
            f"{len(artifact.labels)}",
            hint="name each value of its first output, in order",
        )
    if not math.isfinite(outputs.sum()):
        raise ModelError(
            f"{artifact.name} gives NaN or infinity for a face", hint="check the scaling"
        )
    return bool(outputs.min() >= 0 and np.abs(outputs.sum(axis=1) - 1).max() < 0.05)
