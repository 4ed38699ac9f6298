"""Networks on onnxruntime."""

import os

import onnxruntime

from edgefer.edge.arrays import Array
from edgefer.edge.engines.engine import Network


def load(content: bytes, threads: int) -> Network:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Waiting threads would otherwise spin, and burn most of a core between camera frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A network may name files of weights; no file can be found under the null device.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    session = onnxruntime.InferenceSession(
        content, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )
    input_name, outputs = session.get_inputs()[0].name, [session.get_outputs()[0].name]

    def run(values: Array) -> Array:
        result: Array = session.run(outputs, {input_name: values[None]})[0][0]
        return result

    return run
