"""Networks on onnxruntime."""

import os
from typing import Any

import onnxruntime

from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import NamedNetwork, Network, Signature

_TYPE_NAMES = {"float": "float32", "double": "float64"}


def _session(content: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Waiting threads would otherwise spin, and burn most of a core between camera frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A network may name files of weights; no file can be found under the null device.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(
        content, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


def signature(content: bytes) -> Signature:
    session = _session(content, 1)
    ends = [*session.get_inputs(), session.get_outputs()[0]]
    shapes = [tuple(max(n, 0) if isinstance(n, int) else 0 for n in end.shape) for end in ends]
    kind = ends[0].type.removeprefix("tensor(").removesuffix(")")
    return Signature(shapes[:-1], _TYPE_NAMES.get(kind, kind), shapes[-1])


def load(content: bytes, threads: int) -> Network:
    session = _session(content, threads)
    input_name = session.get_inputs()[0].name
    outputs = [session.get_outputs()[0].name]

    def run(values: Array) -> Array:
        result: Array = session.run(outputs, {input_name: values[None]})[0][0]
        return result

    return run


def load_named(content: bytes, threads: int) -> NamedNetwork:
    session = _session(content, threads)
    input_name = session.get_inputs()[0].name
    names = [output.name for output in session.get_outputs()]

    def run(values: Array) -> dict[str, Array]:
        batches = session.run(names, {input_name: values[None]})
        return {name: batch[0] for name, batch in zip(names, batches, strict=True)}

    return run
