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
from edgefer.edge.engines.engine import NamedNetwork, Network, Signature

CACHED_SHAPES = 8


def _interpreter_class() -> Any:
    # LiteRT comes first: under NumPy 2, tflite-runtime imports and then fails.
    if find_spec("ai_edge_litert") or not find_spec("tflite_runtime"):
        with needs_extra("litert"):
            from ai_edge_litert.interpreter import Interpreter
    elif np.__version__.startswith("1."):
        from tflite_runtime.interpreter import Interpreter  # type: ignore[no-redef]
    else:
        raise ModelError(
            "tflite-runtime needs NumPy 1", hint="instead run: pip install ai-edge-litert"
        )
    return Interpreter


def _try_opening(latin_1: str) -> None:
    _interpreter_class()(model_content=latin_1.encode("latin-1"))


def signature(content: bytes) -> Signature:
    """Read the signature of an imported file. A damaged one raises ValueError."""
    if _interpreter_class().__module__.startswith("tflite_runtime"):
        # Unlike LiteRT it verifies nothing, and a truncated file kills the process.
        try:
            call_in_child(f"{__name__}:_try_opening", latin_1=content.decode("latin-1"))
        except EdgeferError as error:
            raise ValueError(str(error)) from error
    interpreter = _interpreter_class()(model_content=content)
    inputs = interpreter.get_input_details()
    output = interpreter.get_output_details()[0]
    shapes = [tuple(end["shape_signature"].clip(0).tolist()) for end in (*inputs, output)]
    steps = [(end["quantization"][0] or 1.0, end["quantization"][1]) for end in (inputs[0], output)]
    return Signature(shapes[:-1], np.dtype(inputs[0]["dtype"]).name, shapes[-1], *steps)


def parameter_count(content: bytes) -> int:
    """The sizes of the tensors that are neither an input nor any operation's result."""
    interpreter = _interpreter_class()(model_content=content)
    computed = {index for node in interpreter._get_ops_details() for index in node["outputs"]}
    computed |= {details["index"] for details in interpreter.get_input_details()}
    tensors = interpreter.get_tensor_details()
    return sum(int(tensor["shape"].prod()) for tensor in tensors if tensor["index"] not in computed)


def load(content: bytes, threads: int) -> Network:
    interpreter = _interpreter_class()(model_content=content)
    first = interpreter.get_output_details()[0]["index"]
    run = _runner(content, threads, {"first": first})
    return lambda values: run(values)["first"]


def load_named(content: bytes, threads: int) -> NamedNetwork:
    # Only the signature knows the outputs' names; the tensors have generated ones.
    interpreter = _interpreter_class()(model_content=content)
    outputs = interpreter.get_signature_runner().get_output_details()
    return _runner(content, threads, {name: output["index"] for name, output in outputs.items()})


def _runner(content: bytes, threads: int, output_tensors: dict[str, int]) -> NamedNetwork:
    """The file has channels last and its callers have them first, so pictures are transposed."""
    interpreter_class = _interpreter_class()
    lock = threading.Lock()

    # Resizing an interpreter repacks its weights, so each input shape gets an interpreter.
    @lru_cache(CACHED_SHAPES)
    def interpreter_for(shape: tuple[int, ...]) -> tuple[Any, int, Any]:
        interpreter = interpreter_class(model_content=content, num_threads=threads)
        details = interpreter.get_input_details()[0]
        if shape and shape != tuple(details["shape"]):
            interpreter.resize_tensor_input(details["index"], shape)
        interpreter.allocate_tensors()
        return interpreter, details["index"], details["dtype"]

    def run(values: Array) -> dict[str, Array]:
        batch = (values.transpose(1, 2, 0) if values.ndim == 3 else values)[None]
        results = {}
        with lock:  # Training finds faces on several threads, and an interpreter is not safe there.
            interpreter, input_tensor, dtype = interpreter_for(batch.shape)
            interpreter.set_tensor(input_tensor, batch.astype(dtype))
            interpreter.invoke()
            for name, tensor in output_tensors.items():
                result = interpreter.get_tensor(tensor)[0]
                results[name] = result.transpose(2, 0, 1) if result.ndim == 3 else result
        return results

    interpreter_for(())  # A damaged file should fail here, not on the first frame.
    interpreter_for.cache_clear()
    return run
