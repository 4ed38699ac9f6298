"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function, *, fastmath: set[str] | bool = False) -> _Function:
    """Compile on first call, and keep the result on disk where any cache folder is writable."""
    # NumPy's error model leaves out the checks for zero that keep divisions from vectorizing.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(_Function, numba.njit(**options)(function))


def summing_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})


def kernel_array(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """`values` as a contiguous, writable array, so that numba compiles each kernel only once."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable else array.copy()


def checked_grey(image: ArrayLike) -> NDArray[np.uint8]:
    grey = np.asarray(image)
    if grey.ndim != 2 or grey.dtype != np.uint8:
        raise ValueError(f"the image must be 2-D uint8, not {grey.dtype} of shape {grey.shape}")
    return kernel_array(grey, np.uint8)
