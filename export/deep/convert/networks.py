"""A trained network in every form that the engines run, each checked against PyTorch."""

import contextlib
import copy
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

import numpy as np
import torch
from onnx import ModelProto, load_from_string
from torch import nn

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError
from edgefer.edge.engines.engine import FLOAT, INT8, Engine, channels_first
from edgefer.export.deep.convert import graph_surgery, onnx_format
from edgefer.export.deep.convert.outputs import named
from edgefer.export.deep.loop import as_batch

log = logging.getLogger(__name__)

# The mean error allowed, as a share of how much the outputs vary between the samples.
TOLERANCES = {"float": 0.01, "int8": 0.15}
MAX_FLOAT_BYTES = 20_000_000
"""A larger network is kept in int8 alone."""
BATCH = 16
LITERT_FLOAT = Engine("litert", "float")
LITERT_INT8 = Engine("litert", "int8")
GATES = {"Sigmoid", "HardSigmoid", "HardSwish"}
MAX_GATES_PER_LAYER = 0.3
"""A network with more computes in float: in int8, EfficientNet is wrong and 3x slower."""


def export_networks(
    name: str,
    network: nn.Module,
    samples: Array,
    *,
    any_size: bool = False,
    float_output: bool = True,
    keep_float: bool = False,
    for_litert: bool = True,
    weights_only: bool = False,
    exact: bool = False,
) -> dict[str, bytes]:
    """Export a network on pictures, as members for an artifact.

    Args:
        network: It returns a tensor, or a dict of tensors whose keys name the outputs.
        samples: Grey or colour pictures. They calibrate int8, and each form is checked on them.
        any_size: The network takes pictures of any size; on LiteRT it stays in float.
        float_output: Each output's last layer is not quantized.
        keep_float: Even a large network is also stored in float.
        for_litert: Add the `.tflite` forms, if the `tflite` extra is installed.
        weights_only: The int8 form of ONNX has 8-bit weights, and computes in float.
        exact: Only the float form, with the weights as they are.
    """
    network = copy.deepcopy(network).cpu().eval()
    for parameter in network.parameters():
        parameter.data = parameter.data.contiguous()
    check = _ParityCheck(name, network, samples[:, 3:, 9:].copy() if any_size else samples)
    example = torch.from_numpy(channels_first(samples[0])[None])
    onnx = onnx_format.to_onnx(network, example, any_size=any_size)
    forms = {}
    if exact:
        return {FLOAT.member(name): check.passed(FLOAT, onnx.SerializeToString())}
    if keep_float or onnx.ByteSize() < MAX_FLOAT_BYTES:
        forms[FLOAT] = onnx_format.halved_onnx(onnx)
        if check.failure(FLOAT, forms[FLOAT]):  # A network may amplify even float16's rounding.
            forms[FLOAT] = check.passed(FLOAT, onnx.SerializeToString())
    candidates = () if weights_only else _int8_candidates(onnx, samples, float_output)
    forms[INT8] = _int8(onnx, candidates, check, debias=float_output and not any_size)
    if for_litert and find_spec("litert_torch"):
        from edgefer.export.deep.convert import tflite_format

        # The converter prints its progress, which would spoil the output of `evaluate --json`.
        with contextlib.redirect_stdout(sys.stderr):
            tflite = tflite_format.to_tflite(network, samples[0])
            forms[LITERT_FLOAT] = check.passed(LITERT_FLOAT, tflite_format.halved_tflite(tflite))
            if not any_size:
                quantized = tflite_format.int8_tflite(tflite, samples, float_output=float_output)
                forms[LITERT_INT8] = check.passed(LITERT_INT8, quantized)
    return {engine.member(name): content for engine, content in forms.items()}


def _int8(
    model: ModelProto, candidates: Iterable[bytes], check: "_ParityCheck", *, debias: bool
) -> bytes:
    """Where 8-bit arithmetic would spoil or slow the network, only its weights are quantized."""
    for content in candidates:
        if debias:
            # Rounded weights add the same error to every face, so the mean error is subtracted.
            errors = check.errors(INT8, content)
            offsets = {output: -error.mean(axis=0) for output, error in errors.items()}
            content = graph_surgery.with_offsets(content, offsets)
        if not check.failure(INT8, content):
            return content
    return check.passed(INT8, onnx_format.int8_weights_onnx(model))


def _int8_candidates(model: ModelProto, samples: Array, float_output: bool) -> Iterator[bytes]:
    """The forms with 8-bit arithmetic, the fastest first."""
    kinds = Counter(node.op_type for node in model.graph.node)
    layers = sum(kinds[kind] for kind in onnx_format.WEIGHTED)
    if sum(kinds[gate] for gate in GATES) > MAX_GATES_PER_LAYER * layers:
        return
    if onnx_format.has_sequence_layers(model):
        dynamic = load_from_string(onnx_format.dynamic_int8_onnx(model))
        yield onnx_format.int8_onnx(dynamic, samples, float_output=float_output)
        yield onnx_format.int8_weights_onnx(dynamic)
    else:
        quantized = onnx_format.int8_onnx(model, samples, float_output=float_output)
        yield graph_surgery.with_unshared_dense_inputs(quantized)


class _ParityCheck:
    """Compares each output of an exported network with PyTorch's, on that output's own scale."""

    def __init__(self, name: str, network: nn.Module, samples: Array) -> None:
        self._name = name
        self._samples = samples
        with torch.inference_mode():
            batches = [named(network(batch)) for batch in torch.split(as_batch(samples), BATCH)]
        self._expected = {
            output: torch.cat([batch[output] for batch in batches]).numpy() for output in batches[0]
        }

    def errors(self, engine: Engine, content: bytes) -> dict[str, Array]:
        artifact = Artifact("", "", networks={engine.member(self._name): content})
        run = engine.load_named(artifact, self._name)
        results = [run(channels_first(sample)) for sample in self._samples]
        return {
            output: np.stack([result[output] for result in results]) - expected
            for output, expected in self._expected.items()
        }

    def failure(self, engine: Engine, content: bytes) -> str | None:
        """Which output is too far from PyTorch's, if any is."""
        member = engine.member(self._name)
        for output, errors in self.errors(engine, content).items():
            expected = self._expected[output]
            # The second term is for an untrained network, which may hardly vary at all.
            spread = expected.std(axis=0).mean() + 0.05 * np.abs(expected).mean()
            share = float(np.abs(errors).mean() / (spread + 1e-12))
            log.debug("%s: %d bytes, error %.4f in %s", member, len(content), share, output)
            if not share <= TOLERANCES[engine.precision]:
                return f"{member} differs from the trained network by {share:.1%} in '{output}'"
        return None

    def passed(self, engine: Engine, content: bytes) -> bytes:
        if failure := self.failure(engine, content):
            raise ModelError(failure)
        return content
