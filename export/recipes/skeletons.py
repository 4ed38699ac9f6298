"""Writing the skeletons that `edgefer bench --all` times.

    python -m edgefer.export.recipes.skeletons [RECIPE...]

Run it after adding a recipe, or changing the shape of one. Without a name it writes all.
"""

import argparse
import lzma
from dataclasses import replace

import numpy as np
import onnx
from onnx import numpy_helper

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.files import write_atomically
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.models.loading import load_model
from edgefer.edge.tools.bench.skeletons import VARIANTS, Skeleton
from edgefer.export.recipes.registry import RECIPES
from edgefer.export.recipes.untrained import make_untrained

MIN_VALUES = 16
"""A smaller tensor may be a setting, such as the scales of a resize, and is left as it is."""
LEVELS = 4
# The length is a prime, so that the rows of a matrix differ. It is also above the number of vectors
# that matching pursuit takes, which would stop early if fewer were independent.
_PATTERN = np.random.default_rng(0).permutation(np.r_[np.arange(60) % LEVELS, LEVELS])
_QUANTILES = np.r_[(np.arange(LEVELS) + 0.5) / LEVELS, 0.5]
_FACE_SHAPES = ("rest_shape", "typical_changes")


def hollowed(artifact: Artifact) -> Artifact:
    """The artifact with the same graphs, shapes and types, and with weights that pack well."""
    arrays = {
        name: _made_up(array) if _holds_weights(array) and name not in _FACE_SHAPES else array
        for name, array in artifact.arrays.items()
    }
    networks = {
        member: _hollowed_network(content)
        for member, content in artifact.networks.items()
        if member.endswith(".onnx")
    }
    full_bytes = len(
        replace(artifact, networks={m: artifact.networks[m] for m in networks}).to_bytes()
    )
    card = artifact.card | {"full_bytes": full_bytes}
    return replace(artifact, arrays=arrays, networks=networks, card=card)


def _holds_weights(array: Array) -> bool:
    """An artifact's other integers are labels, or indices that decide what is computed."""
    return array.dtype.kind == "f" or array.dtype == np.int8


def _hollowed_network(content: bytes) -> bytes:
    model = onnx.load_from_string(content)
    for tensor in model.graph.initializer:
        # Shapes and indices are int64. The int32 tensors are quantized biases.
        if tensor.data_type not in (onnx.TensorProto.INT64, onnx.TensorProto.BOOL):
            values = _made_up(numpy_helper.to_array(tensor))
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    return bytes(model.SerializeToString())


def _made_up(values: Array) -> Array:
    """Values of about the same spread, so that no layer overflows or sinks to slow subnormals."""
    if values.size < MIN_VALUES:
        return values
    levels = np.sort(values, axis=None, kind="stable")[(_QUANTILES * values.size).astype(int)]
    # With the median for all, a bias's scale is still its weights' scale times the input's.
    pattern = levels[_PATTERN] if np.squeeze(values).ndim > 1 else levels[LEVELS:]
    return np.tile(pattern, -(-values.size // len(pattern)))[: values.size].reshape(values.shape)


def write_skeleton(skeleton: Skeleton) -> None:
    artifact = hollowed(make_untrained(skeleton.recipe, [f"variant={skeleton.variant}"]))
    for engine in (FLOAT, INT8):
        load_model(artifact, engine, for_timing=True)
    write_atomically(skeleton.path, lzma.compress(artifact.to_bytes()), parents=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the skeletons for `edgefer bench --all`.")
    parser.add_argument("recipes", nargs="*", metavar="RECIPE")
    for recipe in parser.parse_args().recipes or RECIPES:
        for variant in VARIANTS:
            write_skeleton(skeleton := Skeleton(recipe, variant))
            print(f"{skeleton.name}: {skeleton.path.stat().st_size / 1000:.1f} KB", flush=True)


if __name__ == "__main__":
    main()
