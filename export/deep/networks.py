"""A trained network in every form that the engines run, each checked against PyTorch."""

import copy
import logging

import numpy as np
import torch
from torch import nn

from edgefer.edge.arrays import Array
from edgefer.edge.artifact import Artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.errors import ModelError
from edgefer.export.deep import onnx_export
from edgefer.export.deep.loop import as_batch

log = logging.getLogger(__name__)

# The mean error allowed, as a share of how much each output varies between the samples.
TOLERANCES = {"float": 0.01, "int8": 0.12}


def export_networks(
    name: str, network: nn.Module, samples: Array, *, any_size: bool = False
) -> dict[str, bytes]:
    """The members for an artifact, from a network on grey pictures.

    `samples` also set the ranges for int8. A network for `any_size` stays in float.
    """
    from edgefer.export.deep import tflite_export

    network = copy.deepcopy(network).eval()
    for parameter in network.parameters():
        parameter.data = parameter.data.contiguous()
    onnx = onnx_export.to_onnx(network, samples[0], any_size=any_size)
    tflite = tflite_export.to_tflite(network, samples[0])
    forms = {
        Engine("onnx"): onnx_export.halved_onnx(onnx),
        Engine("litert"): tflite_export.halved_tflite(tflite),
    }
    if any_size:
        samples = samples[:, 3:, 9:].copy()  # so that the check is at another size
    else:
        forms[Engine("onnx", "int8")] = onnx_export.int8_onnx(onnx, samples)
        forms[Engine("litert", "int8")] = tflite_export.int8_tflite(tflite, samples)
    members = {engine.member(name): content for engine, content in forms.items()}
    with torch.inference_mode():
        expected = network(as_batch(samples)).numpy()
    for engine in forms:
        run = engine.load(Artifact("", "", networks=members), name)
        errors = np.abs(np.stack([run(sample[None]) for sample in samples]) - expected)
        share = (errors.mean(axis=0) / expected.std(axis=0)).mean()
        log.info("%s: %d bytes, error %.4f", engine.member(name), len(forms[engine]), share)
        if not share <= TOLERANCES[engine.precision]:
            raise ModelError(
                f"{engine.member(name)} differs from the trained network by {share:.1%}"
            )
    return members
