"""A trained network in every form that the engines run, each checked against PyTorch."""

import copy
import logging
from importlib.util import find_spec

import numpy as np
from onnx import ModelProto
from torch import nn

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError
from edgefer.edge.engines.engine import FLOAT, INT8, Engine
from edgefer.export.deep.convert import graph_surgery, onnx_format
from edgefer.export.deep.loop import predict

log = logging.getLogger(__name__)

# The mean error allowed, as a share of how much the outputs vary between the samples.
TOLERANCES = {"float": 0.01, "int8": 0.15}
MAX_FLOAT_BYTES = 20_000_000
"""A larger network is kept in int8 alone."""
BATCH = 16
GATES = {"Sigmoid", "HardSigmoid", "HardSwish"}
"""They stay in float. Converting around each made EfficientNet three times slower, and wrong."""


def export_networks(
    name: str,
    network: nn.Module,
    samples: Array,
    *,
    any_size: bool = False,
    float_output: bool = True,
    keep_float: bool = False,
    for_litert: bool = True,
    exact: bool = False,
) -> dict[str, bytes]:
    """The members for an artifact, from a network on grey pictures.

    Args:
        samples: They set the ranges for int8, and each form is checked on them.
        any_size: The network takes pictures of any size; on LiteRT it stays in float.
        float_output: The last layer is not quantized.
        keep_float: Even a large network is also stored in float.
        for_litert: Add the `.tflite` forms, if the `tflite` extra is installed.
        exact: Only the float form, with the weights as they are.
    """
    network = copy.deepcopy(network).cpu().eval()
    for parameter in network.parameters():
        parameter.data = parameter.data.contiguous()
    check = _Check(name, network, samples[:, 3:, 9:].copy() if any_size else samples)
    onnx, forms = onnx_format.to_onnx(network, samples[0], any_size=any_size), {}
    if exact:
        return {FLOAT.member(name): check.passed(FLOAT, onnx.SerializeToString())}
    if keep_float or onnx.ByteSize() < MAX_FLOAT_BYTES:
        forms[FLOAT] = check.passed(FLOAT, onnx_format.halved_onnx(onnx))
    forms[INT8] = _int8(onnx, samples, check, float_output, unbiased=float_output and not any_size)
    if for_litert and find_spec("litert_torch"):
        from edgefer.export.deep.convert import tflite_format

        tflite = tflite_format.to_tflite(network, samples[0])
        plain, small = Engine("litert"), Engine("litert", "int8")
        forms[plain] = check.passed(plain, tflite_format.halved_tflite(tflite))
        if not any_size:
            forms[small] = check.passed(small, tflite_format.int8_tflite(tflite, samples))
    return {engine.member(name): content for engine, content in forms.items()}


def _int8(
    model: ModelProto, samples: Array, check: "_Check", float_output: bool, *, unbiased: bool
) -> bytes:
    """Where 8-bit arithmetic would spoil or slow the network, only its weights are quantized."""
    if not GATES & {node.op_type for node in model.graph.node}:
        content = onnx_format.int8_onnx(model, samples, float_output=float_output)
        if unbiased:
            # Rounded weights err alike on every face, which shifts all landmarks or one score.
            content = graph_surgery.with_offset(content, -check.errors(INT8, content).mean(axis=0))
        if check.error(INT8, content) <= TOLERANCES["int8"]:
            return content
    return check.passed(INT8, onnx_format.int8_weights_onnx(model))


class _Check:
    def __init__(self, name: str, network: nn.Module, samples: Array) -> None:
        self._name, self._samples = name, samples
        self._expected = predict(network, samples, BATCH)

    def errors(self, engine: Engine, content: bytes) -> Array:
        run = engine.load(
            Artifact("", "", networks={engine.member(self._name): content}), self._name
        )
        return np.asarray([run(sample[None]) for sample in self._samples] - self._expected)

    def error(self, engine: Engine, content: bytes) -> float:
        errors = np.abs(self.errors(engine, content))
        # An untrained network may hardly vary at all.
        spread = self._expected.std(axis=0).mean() + 0.05 * np.abs(self._expected).mean()
        share = float(errors.mean() / (spread + 1e-12))
        log.debug("%s: %d bytes, error %.4f", engine.member(self._name), len(content), share)
        return share

    def passed(self, engine: Engine, content: bytes) -> bytes:
        if not (share := self.error(engine, content)) <= TOLERANCES[engine.precision]:
            raise ModelError(
                f"{engine.member(self._name)} differs from the trained network by {share:.1%}"
            )
        return content
