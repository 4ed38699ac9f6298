"""An engine: a library, a precision and a thread count."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple, TypeAlias

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import EdgeferError, ModelError, UsageError
from edgefer.edge.core.limits import ENGINES, MAX_THREADS, PRECISIONS

Network: TypeAlias = Callable[[Array], Array]
"""One input to one output, both without a batch axis, channels first."""

SUFFIXES = {"onnx": "onnx", "litert": "tflite"}


class Signature(NamedTuple):
    """What a network's file says of its inputs and its first output. A free axis is 0."""

    inputs: list[tuple[int, ...]]
    input_type: str
    output: tuple[int, ...]
    input_quantization: tuple[float, int] = (1.0, 0)
    """The scale and zero point by which integers stand for real values."""
    output_quantization: tuple[float, int] = (1.0, 0)


@dataclass(frozen=True)
class Engine:
    name: str = "onnx"
    precision: str = "float"
    threads: int = 1

    def __post_init__(self) -> None:
        for key, value, known in (
            ("engine", self.name, ENGINES),
            ("precision", self.precision, PRECISIONS),
        ):
            if value not in known:
                raise UsageError(f"{key} must be {' or '.join(known)}, not {value}")
        if not 1 <= self.threads <= MAX_THREADS:
            raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {self.threads}")

    def member(self, network: str) -> str:
        """The name under which an artifact holds a network for this engine."""
        return f"{network}{'.int8' * (self.precision == 'int8')}.{SUFFIXES[self.name]}"

    def nearest(self, artifact: Artifact, network: str) -> "Engine":
        """A network that the artifact lacks in this form runs in the nearest one that it has."""
        forms = itertools.product((self.name, *ENGINES), (self.precision, *PRECISIONS))
        engines = (Engine(name, precision) for name, precision in forms)
        engine = next((e for e in engines if e.member(network) in artifact.networks), None)
        if engine is None:
            raise ModelError(f"{artifact.name} is damaged: it has no network {network}")
        return engine

    def load(self, artifact: Artifact, network: str) -> Network:
        engine = self.nearest(artifact, network)
        member, backend = engine.member(network), import_module(f"{__package__}.{engine.name}")
        try:
            run: Network = backend.load(artifact.networks[member], self.threads)
        except EdgeferError:
            raise
        # The libraries' errors share no base class but this one.
        except Exception as error:
            raise ModelError(f"{artifact.name}: cannot load {member}: {error}") from error
        return run


FLOAT, INT8 = Engine(precision="float"), Engine(precision="int8")
