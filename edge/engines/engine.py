"""An engine: a library, a precision and a thread count."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import EdgeferError, ModelError, UsageError
from edgefer.edge.core.limits import ENGINES, MAX_THREADS, PRECISIONS

Network: TypeAlias = Callable[[Array], Array]
"""One input to the first output, both without a batch axis, channels first."""
NamedNetwork: TypeAlias = Callable[[Array], dict[str, Array]]
"""The same, to every output by its name."""

SUFFIXES = {"onnx": "onnx", "litert": "tflite"}


def channels_first(picture: Image) -> Array:
    """A grey or colour picture as a network's input, shape (channels, height, width)."""
    return picture[None] if picture.ndim == 2 else np.ascontiguousarray(picture.transpose(2, 0, 1))


class Signature(NamedTuple):
    """The shapes of a network's inputs and first output. An axis of any length is 0."""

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
        """This engine if the artifact has the network for it; otherwise the most similar one."""
        forms = itertools.product((self.name, *ENGINES), (self.precision, *PRECISIONS))
        engines = (Engine(name, precision) for name, precision in forms)
        engine = next((e for e in engines if e.member(network) in artifact.networks), None)
        if engine is None:
            raise ModelError(f"{artifact.name} is damaged: it has no network {network}")
        return engine

    def load(self, artifact: Artifact, network: str) -> Network:
        """Load one of the artifact's networks, as a function that gives its first output."""
        run: Network = self._load(artifact, network, "load")
        return run

    def load_named(self, artifact: Artifact, network: str) -> NamedNetwork:
        """Load one of the artifact's networks, as a function that gives its outputs by name."""
        run: NamedNetwork = self._load(artifact, network, "load_named")
        return run

    def _load(self, artifact: Artifact, network: str, loader: str) -> Any:
        engine = self.nearest(artifact, network)
        member = engine.member(network)
        backend = import_module(f"{__package__}.{engine.name}")
        try:
            return getattr(backend, loader)(artifact.networks[member], self.threads)
        except EdgeferError:
            raise
        # The libraries' errors share no base class but this one.
        except Exception as error:
            raise ModelError(f"{artifact.name}: cannot load {member}: {error}") from error


FLOAT = Engine(precision="float")
INT8 = Engine(precision="int8")
