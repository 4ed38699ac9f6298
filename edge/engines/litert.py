"""Networks on LiteRT, or on tflite-runtime, its earlier name."""

from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from edgefer.edge.arrays import Array
from edgefer.edge.engines.engine import Network
from edgefer.edge.errors import ModelError
from edgefer.edge.extras import needs_extra

KEPT_SHAPES = 8


def _interpreter_class() -> Any:
    # LiteRT comes first: under NumPy 2, tflite-runtime imports and then fails.
    if find_spec("ai_edge_litert") or not find_spec("tflite_runtime"):
        with needs_extra("litert"):
            from ai_edge_litert.interpreter import Interpreter
    elif np.__version__.startswith("1."):
        from tflite_runtime.interpreter import Interpreter
    else:
        raise ModelError("tflite-runtime needs NumPy 1; instead run: pip install ai-edge-litert")
    return Interpreter


def load(content: bytes, threads: int) -> Network:
    """The file takes and gives pictures with their channels last."""
    interpreter_class = _interpreter_class()

    # Resizing an interpreter repacks its weights, so each level of a pyramid keeps its own.
    @lru_cache(KEPT_SHAPES)
    def prepared(shape: tuple[int, ...]) -> tuple[Any, int, int, Any]:
        interpreter = interpreter_class(model_content=content, num_threads=threads)
        inlet, outlet = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
        if shape and shape != tuple(inlet["shape"]):
            interpreter.resize_tensor_input(inlet["index"], shape)
        interpreter.allocate_tensors()
        return interpreter, inlet["index"], outlet["index"], inlet["dtype"]

    def run(values: Array) -> Array:
        batch = (values.transpose(1, 2, 0) if values.ndim == 3 else values)[None]
        interpreter, inlet, outlet, dtype = prepared(batch.shape)
        interpreter.set_tensor(inlet, batch.astype(dtype))
        interpreter.invoke()
        result: Array = interpreter.get_tensor(outlet)[0]
        return result.transpose(2, 0, 1) if result.ndim == 3 else result

    prepared(())  # a damaged file fails now, not on the first frame
    prepared.cache_clear()
    return run
