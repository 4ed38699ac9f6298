"""What both converters need to know about a network's outputs."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from torch import Tensor

SINGLE_OUTPUT = "output"


class Operation(NamedTuple):
    """A node of an exported graph. Tensors are names in ONNX, and numbers in TFLite."""

    name: str
    has_weights: bool
    inputs: Iterable[Hashable]
    outputs: Iterable[Hashable]


def named(outputs: Tensor | dict[str, Tensor]) -> dict[str, Tensor]:
    """A network's `forward` returns one tensor or a dict of them; the converters need a dict."""
    return outputs if isinstance(outputs, dict) else {SINGLE_OUTPUT: outputs}


def last_layers(operations: Sequence[Operation], outputs: Iterable[Hashable]) -> list[str]:
    """For each output, the latest convolution or dense layer that it depends on."""
    layers = []
    for output in outputs:
        needed = {output}
        for operation in reversed(operations):
            if needed.intersection(operation.outputs):
                if operation.has_weights:
                    layers.append(operation.name)
                    break
                needed.update(operation.inputs)
    return layers
