"""Loading a compiled kernel from disk without starting numba's compiler.

numba prepares its whole compiler before it looks into its cache. Machine code needs none of that,
which is a third of a model's start-up and 40 MB. numba has no public way to leave it out.
"""

from functools import cache
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import FunctionCache

LAST_TESTED_NUMBA = (0, 68)
"""With a later release, kernels load in numba's own way. Raise it once the tests pass there."""


class _QuickCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # If the kernel is not there, compiling it does the rest of the preparation.
        _link_runtime()
        inner: Any = self
        return inner._load_overload(sig, target_context)


@cache
def _link_runtime() -> None:
    """Name the C functions with which kernels allocate arrays, as `rtsys.initialize` would."""
    from numba.core.runtime import nrt

    runtime: Any = nrt
    for name, address in runtime._nrt.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def keep_on_disk(dispatcher: Any) -> None:
    """As `cache=True` does. It raises RuntimeError if no cache folder is writable."""
    if numba.version_info.short <= LAST_TESTED_NUMBA:
        dispatcher._cache = _QuickCache(dispatcher.py_func)  # type: ignore[no-untyped-call]
    else:
        dispatcher.enable_caching()
