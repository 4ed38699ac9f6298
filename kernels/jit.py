"""How every kernel is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import ArrayLike, DTypeLike, NDArray

from edgefer.kernels.disk_cache import keep_on_disk

log = logging.getLogger(__name__)

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Announcer(event.Listener):
    """Says once why the process is about to wait: seconds on a PC, and far longer on a board."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        dispatcher = event.data["dispatcher"]
        if not self.has_spoken and dispatcher.py_func.__module__.startswith(__package__):
            self.has_spoken = True
            # Python shows warnings even to a program that has not set up logging.
            log.warning(
                "compiling kernels for this processor, which takes a while; %s",
                "later starts are quick"
                if dispatcher.stats.cache_path
                else "set NUMBA_CACHE_DIR to a writable folder to do it only once",
            )

    def on_end(self, event: Any) -> None:
        """The next result shows that it is over."""


event.register("numba:compile", _Announcer())


def kernel(function: _Function, *, fastmath: set[str] | bool = False) -> _Function:
    """Compile on first call, and keep the result on disk where any cache folder is writable."""
    # NumPy's error model leaves out the checks for zero that keep divisions from vectorizing.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    dispatcher = numba.njit(**options)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT leaves it as it is.
        with suppress(RuntimeError):
            keep_on_disk(dispatcher)
    return cast(_Function, dispatcher)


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
