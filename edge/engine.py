"""Running an artifact's networks."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import onnxruntime

from edgefer.edge.arrays import Array
from edgefer.edge.artifact import Artifact
from edgefer.edge.errors import ModelError, UsageError
from edgefer.edge.limits import MOST_THREADS

Network: TypeAlias = Callable[[Array], Array]
"""One input to one output, both without a batch axis."""


@dataclass(frozen=True)
class Engine:
    """How networks are run."""

    threads: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.threads <= MOST_THREADS:
            raise UsageError(f"threads must be from 1 to {MOST_THREADS}, not {self.threads}")

    def load(self, artifact: Artifact, name: str) -> Network:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.log_severity_level = 4
        # Waiting threads would otherwise spin, and burn most of a core between camera frames.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A network may name files of weights; no file can be found under the null device.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        try:
            session = onnxruntime.InferenceSession(
                artifact.networks[f"{name}.onnx"],
                options,
                providers=["CPUExecutionProvider"],
                enable_fallback=False,
            )
        # onnxruntime's errors share no base class but this one.
        except Exception as error:
            raise ModelError(f"{artifact.name}: cannot load its network {name}: {error}") from error
        input_name, outputs = session.get_inputs()[0].name, [session.get_outputs()[0].name]

        def run(values: Array) -> Array:
            result: Array = session.run(outputs, {input_name: values[None]})[0][0]
            return result

        return run
