"""Networks on LiteRT, or on tflite-runtime, its earlier name."""

import threading
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import EdgeferError, ModelError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.core.isolation import call_in_child
from edgefer.edge.engines.engine import Network, Signature

KEPT_SHAPES = 8


def _interpreter_class() -> Any:
    # LiteRT comes first: under NumPy 2, tflite-runtime imports and then fails.
    if find_spec("ai_edge_litert") or not find_spec("tflite_runtime"):
        with needs_extra("litert"):
            from ai_edge_litert.interpreter import Interpreter
    elif np.__version__.startswith("1."):
        from tflite_runtime.interpreter import Interpreter
    else:
        raise ModelError(
            "tflite-runtime needs NumPy 1", hint="instead run: pip install ai-edge-litert"
        )
    return Interpreter


def _try_opening(latin_1: str) -> None:
    _interpreter_class()(model_content=latin_1.encode("latin-1"))


def signature(content: bytes) -> Signature:
    """Of a file from elsewhere. A damaged one raises ValueError."""
    if _interpreter_class().__module__.startswith("tflite_runtime"):
        try:  # unlike LiteRT it verifies nothing, and a cut file kills its process
            call_in_child(f"{__name__}:_try_opening", latin_1=content.decode("latin-1"))
        except EdgeferError as error:
            raise ValueError(str(error)) from error
    interpreter = _interpreter_class()(model_content=content)
    inlets, outlet = interpreter.get_input_details(), interpreter.get_output_details()[0]
    shapes = [tuple(end["shape_signature"].clip(0).tolist()) for end in (*inlets, outlet)]
    steps = [(end["quantization"][0] or 1.0, end["quantization"][1]) for end in (inlets[0], outlet)]
    return Signature(shapes[:-1], np.dtype(inlets[0]["dtype"]).name, shapes[-1], *steps)


def parameter_count(content: bytes) -> int:
    """The sizes of the tensors that are neither an input nor any operation's result."""
    interpreter = _interpreter_class()(model_content=content)
    computed = {index for node in interpreter._get_ops_details() for index in node["outputs"]}
    computed |= {inlet["index"] for inlet in interpreter.get_input_details()}
    tensors = interpreter.get_tensor_details()
    return sum(int(tensor["shape"].prod()) for tensor in tensors if tensor["index"] not in computed)


def load(content: bytes, threads: int) -> Network:
    """The file takes and gives pictures with their channels last."""
    interpreter_class, turn = _interpreter_class(), threading.Lock()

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
        with turn:  # training finds faces on several threads, and an interpreter serves one
            interpreter, inlet, outlet, dtype = prepared(batch.shape)
            interpreter.set_tensor(inlet, batch.astype(dtype))
            interpreter.invoke()
            result: Array = interpreter.get_tensor(outlet)[0]
        return result.transpose(2, 0, 1) if result.ndim == 3 else result

    prepared(())  # a damaged file fails now, not on the first frame
    prepared.cache_clear()
    return run
